//! Kilo Code CLI 7.7.9, a fork of opencode. It marks subagents, sessions and compactions as opencode does.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "kilo",
    marks: &[
        Mark::UserAgent("Kilo-Code/"),
        Mark::Prompt("You are Kilo", ""),
    ],
    loose_edit: Some("edit"),
    ..Profile::NONE
};
