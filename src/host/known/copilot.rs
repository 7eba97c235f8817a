//! GitHub Copilot CLI 1.0.102. Its `create` never overwrites, and makes no folders.

use crate::host::profile::{KnownReadTool, Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "copilot",
    marks: &[Mark::Prompt("You are the GitHub Copilot CLI", "")],
    read: Some(KnownReadTool::files_and_folders("view")),
    write: Some("create"),
    loose_edit: Some("edit"),
    compaction_openings: &["Some of the conversation history has been summarized"],
    ..Profile::NONE
};
