//! The chat completions format.

pub(super) mod reply;
pub(super) mod request;
