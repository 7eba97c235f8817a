//! mini-swe-agent 2.4.6, whose one tool is a shell.

use crate::host::profile::{Mark, Profile};

const PROMPT: &str = "You are a helpful assistant that can interact with a computer.";

pub(super) const PROFILE: Profile = Profile {
    name: "mini-swe-agent",
    marks: &[Mark::Prompt(PROMPT, "")],
    cmd_system_tag: Some("<system_information>"),
    cmd_advice: "run the agent under WSL",
    ..Profile::NONE
};
