//! Hermes Agent 0.19.0.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "hermes",
    marks: &[Mark::Prompt("You are Hermes Agent", "")],
    subagent_marks: &[Mark::Prompt("", "You are a focused subagent working on")],
    compaction_openings: &["[CONTEXT COMPACTION"],
    ..Profile::NONE
};
