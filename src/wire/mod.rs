//! Request bytes and reply frames in each API format. No I/O and no policy.

// What only an optional part reads is unused while that part is off.
#![cfg_attr(
    not(all(feature = "client", feature = "async-openai", feature = "trajectory")),
    allow(dead_code, unreachable_pub, unused_imports)
)]

mod chat;
mod format;
pub(crate) mod json;
mod messages;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod splice;
mod tool;

pub(crate) use format::Format;
pub(crate) use tool::{CallMap, Renamed, read_definitions};
pub use tool::{ToolCall, ToolDefinition};
