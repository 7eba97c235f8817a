//! The settings that DeepSeek refuses in every format.

use crate::refusal::{Refusal, refuse_if};

const MAX_TOKENS: i64 = 393_216;
const FORCED_TOOL: &str = "Thinking mode does not support this tool_choice";

pub(crate) fn max_tokens(max: i64) -> Result<(), Refusal> {
    if (1..=MAX_TOKENS).contains(&max) {
        return Ok(());
    }
    Err(Refusal::upstream(format!(
        "Invalid max_tokens value, the valid range of max_tokens is [1, {MAX_TOKENS}]"
    )))
}

pub(crate) fn tool_choice(thinks: bool, forces_a_tool: bool) -> Result<(), Refusal> {
    refuse_if(thinks && forces_a_tool, FORCED_TOOL)
}
