//! Crush 0.46.1.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "crush",
    marks: &[Mark::Prompt("You are Crush", "")],
    write: Some("write"),
    ..Profile::NONE
};
