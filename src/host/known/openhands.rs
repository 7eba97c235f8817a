//! OpenHands CLI 1.16.0. Its `create` makes no folders, so the shell creates files.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "openhands",
    marks: &[Mark::Prompt("You are OpenHands agent", "")],
    ..Profile::NONE
};
