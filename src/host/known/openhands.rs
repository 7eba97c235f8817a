//! OpenHands CLI 1.16.0. Its `create` never overwrites, and makes no folders.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "openhands",
    marks: &[Mark::Prompt("You are OpenHands agent", "")],
    write: Some("file_editor"),
    ..Profile::NONE
};
