//! Request bytes and reply frames in each API format. No I/O and no policy.
//!
//! `request` parses, rewrites and repairs a request, and `reply` reads and rewrites a reply. Both
//! work on one model for all formats, and ask `format` for whatever differs. Underneath, `json`
//! reads JSON as slices of its source, and `splice` edits it in place. `tool` and `effort` are
//! shared types, and `aliases` renames the tools whose names DeepSeek refuses.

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
