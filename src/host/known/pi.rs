//! Pi 0.84.2 and 1.10.0. The later one's schemas are strict. `write` overwrites in both.

use crate::host::profile::{KnownReadTool, Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "pi",
    marks: &[
        Mark::UserAgent("pi/"),
        Mark::Prompt("You are a", "inside pi, a coding agent harness"),
    ],
    posix_shell: Some("bash"),
    read: Some(KnownReadTool::files("read")),
    edit: Some("edit"),
    compaction_openings: &[
        "The conversation history before this point was compacted",
        "The following is a summary of a branch",
    ],
    ..Profile::NONE
};
