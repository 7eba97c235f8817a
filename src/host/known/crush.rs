//! Crush 0.46.1.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "crush",
    marks: &[Mark::Prompt("You are Crush", "")],
    write: Some("write"),
    // It follows a summary in the middle of a task. The summary itself has no mark.
    compaction_openings: &["The previous session was interrupted because it got too long"],
    ..Profile::NONE
};
