//! Request bytes and reply frames in each API format. No I/O and no policy.

pub(crate) mod aliases;
mod effort;
mod format;
pub(crate) mod json;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod splice;
mod tool;

pub use effort::Effort;
pub(crate) use effort::EffortField;
pub(crate) use format::Format;
pub(crate) use tool::{CallMap, Renamed, read_definitions};
pub use tool::{ToolCall, ToolDefinition};
