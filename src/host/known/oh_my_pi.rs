//! oh-my-pi 18.2.3.

use crate::host::profile::{KnownReadTool, Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "oh-my-pi",
    marks: &[Mark::UserAgent("omp/")],
    read: Some(KnownReadTool::files_and_folders("read")),
    subagent_marks: &[Mark::Prompt("", "work assigned to you by the main agent")],
    ..Profile::NONE
};
