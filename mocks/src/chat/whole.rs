//! A completion as one chat completion object.

use serde_json::{Value, json};

use crate::completion::Completion;

pub(super) const FINGERPRINT: &str = "fp_mock";

pub(super) fn usage_json(completion: &Completion) -> Value {
    let usage = completion.usage();
    let mut json = json!({
        "prompt_tokens": usage.prompt,
        "completion_tokens": usage.completion,
        "total_tokens": usage.prompt.saturating_add(usage.completion),
        "prompt_tokens_details": {"cached_tokens": usage.cache_hit},
        "prompt_cache_hit_tokens": usage.cache_hit,
        "prompt_cache_miss_tokens": usage.cache_miss(),
    });
    if completion.asked.thinking {
        let tokens = completion.reasoning_tokens();
        json["completion_tokens_details"] = json!({"reasoning_tokens": tokens});
    }
    json
}

pub(crate) fn to_json(completion: &Completion) -> Value {
    let mut message = json!({"role": "assistant", "content": *completion.turn.text});
    if completion.asked.thinking {
        message["reasoning_content"] = json!(*completion.turn.reasoning);
    }
    if !completion.turn.calls.is_empty() {
        let calls = completion.calls().enumerate().map(|(index, (id, call))| {
            let function = json!({"name": call.name, "arguments": *call.arguments});
            json!({"index": index, "id": id, "type": "function", "function": function})
        });
        message["tool_calls"] = calls.collect();
    }
    json!({
        "id": completion.id,
        "object": "chat.completion",
        "created": completion.created,
        "model": completion.asked.model,
        "system_fingerprint": FINGERPRINT,
        "choices": [{
            "index": 0,
            "message": message,
            "logprobs": null,
            "finish_reason": completion.finish_reason(),
        }],
        "usage": usage_json(completion),
    })
}
