//! A scripted turn fitted to one request, and its unstreamed form.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::Asked;
use crate::{
    fragments::Fragments,
    ids::Ids,
    reply::{Call, Turn, Usage},
};

pub(super) const FINGERPRINT: &str = "fp_mock";
const BYTES_PER_TOKEN: usize = 4;

pub(super) struct Completion {
    pub(super) asked: Asked,
    pub(super) turn: Turn,
    pub(super) id: String,
    pub(super) created: u64,
    /// How many pieces of reasoning, text and tool calls a stream of it has.
    pub(super) fragments: u64,
    reasoning_fragments: u64,
    call_ids: Vec<String>,
}

impl Completion {
    pub(super) fn new(mut turn: Turn, asked: Asked, ids: &Ids) -> Self {
        if !asked.thinking {
            turn.reasoning = "".into();
        }
        let reasoning = Fragments::words(&turn.reasoning).count();
        let text = Fragments::words(&turn.text).count();
        let call = |call: &Call| 1 + Fragments::arguments(&call.arguments).count();
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        Self {
            id: ids.reply(),
            created: now.unwrap_or_default().as_secs(),
            fragments: reasoning + text + turn.calls.iter().map(call).sum::<u64>(),
            reasoning_fragments: reasoning,
            call_ids: turn.calls.iter().map(|_| ids.call()).collect(),
            asked,
            turn,
        }
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = (&String, &Call)> {
        self.call_ids.iter().zip(&self.turn.calls)
    }

    pub(super) fn finish_reason(&self) -> &str {
        match &self.turn.finish_reason {
            Some(reason) => reason,
            None if self.turn.calls.is_empty() => "stop",
            None => "tool_calls",
        }
    }

    pub(super) fn usage(&self) -> Usage {
        self.turn.usage.unwrap_or(Usage {
            prompt: self.asked.body_len.div_ceil(BYTES_PER_TOKEN) as u64,
            cache_hit: 0,
            completion: self.fragments,
        })
    }

    pub(super) fn usage_json(&self) -> Value {
        let usage = self.usage();
        let mut json = json!({
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.completion,
            "total_tokens": usage.prompt.saturating_add(usage.completion),
            "prompt_tokens_details": {"cached_tokens": usage.cache_hit},
            "prompt_cache_hit_tokens": usage.cache_hit,
            "prompt_cache_miss_tokens": usage.prompt.saturating_sub(usage.cache_hit),
        });
        if self.asked.thinking {
            let tokens = self.reasoning_fragments.min(usage.completion);
            json["completion_tokens_details"] = json!({"reasoning_tokens": tokens});
        }
        json
    }

    pub(super) fn to_json(&self) -> Value {
        let mut message = json!({"role": "assistant", "content": *self.turn.text});
        if self.asked.thinking {
            message["reasoning_content"] = json!(*self.turn.reasoning);
        }
        if !self.turn.calls.is_empty() {
            let calls = self.calls().enumerate().map(|(index, (id, call))| {
                let function = json!({"name": call.name, "arguments": *call.arguments});
                json!({"index": index, "id": id, "type": "function", "function": function})
            });
            message["tool_calls"] = calls.collect();
        }
        json!({
            "id": self.id,
            "object": "chat.completion",
            "created": self.created,
            "model": self.asked.model,
            "system_fingerprint": FINGERPRINT,
            "choices": [{
                "index": 0,
                "message": message,
                "logprobs": null,
                "finish_reason": self.finish_reason(),
            }],
            "usage": self.usage_json(),
        })
    }
}
