//! The objects of an unstreamed Messages reply.

use serde_json::{Value, json};

use super::blocks::{Block, SIGNATURE, blocks};
use crate::completion::Completion;

/// The message before any output, as `message_start` carries it.
pub(super) fn opening(completion: &Completion) -> Value {
    let usage = completion.usage();
    json!({
        "id": completion.id,
        "type": "message",
        "role": "assistant",
        "model": completion.asked.model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {
            "input_tokens": usage.cache_miss(),
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": usage.cache_hit,
            "output_tokens": 0,
        },
    })
}

pub(super) fn stop_reason(completion: &Completion) -> &str {
    match completion.finish_reason() {
        "stop" => "end_turn",
        "tool_calls" => "tool_use",
        "length" => "max_tokens",
        other => other,
    }
}

pub(crate) fn to_json(completion: &Completion) -> Value {
    let mut message = opening(completion);
    message["content"] = blocks(completion).map(block).collect();
    message["stop_reason"] = stop_reason(completion).into();
    message["usage"]["output_tokens"] = completion.usage().completion.into();
    message
}

pub(crate) fn error(message: &str) -> String {
    json!({"type": "error", "error": {"type": "api_error", "message": message}}).to_string()
}

fn block(block: Block) -> Value {
    match block {
        Block::Thinking(text) => {
            json!({"type": "thinking", "thinking": **text, "signature": SIGNATURE})
        }
        Block::Text(text) => json!({"type": "text", "text": **text}),
        Block::ToolUse(id, call) => {
            json!({"type": "tool_use", "id": id, "name": call.name, "input": input(&call.arguments)})
        }
    }
}

/// Arguments that aren't JSON go as a string, so the call is broken but the body still parses.
fn input(arguments: &str) -> Value {
    if arguments.is_empty() {
        // What a stream with no deltas adds up to.
        return json!({});
    }
    serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into())
}
