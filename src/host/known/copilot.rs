//! GitHub Copilot CLI 1.0.102. Its `create` makes no folders, so the shell creates files.

use crate::host::profile::{Mark, Profile, Reads};

pub(super) const PROFILE: Profile = Profile {
    name: "copilot",
    marks: &[Mark::Prompt("You are the GitHub Copilot CLI", "")],
    read: Some(Reads::files_and_folders("view")),
    loose_edit: Some("edit"),
    ..Profile::NONE
};
