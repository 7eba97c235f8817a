//! The Anthropic Messages format.

pub(super) mod reply;
pub(super) mod request;
