//! A scripted turn fitted to one request, in no wire format yet.

use serde_json::{Map, Value};

use crate::{
    fragments::Fragments,
    ids::Ids,
    recorded::RecordedRequest,
    turn::{Call, Turn, Usage},
};

/// What an accepted request asks of its reply.
pub(crate) struct Asked {
    pub(crate) model: String,
    pub(crate) stream: bool,
    pub(crate) include_usage: bool,
    pub(crate) thinking: bool,
    /// The request's fields that its format repeats in a reply.
    pub(crate) echoed: Map<String, Value>,
}

pub(crate) struct Completion {
    pub(crate) asked: Asked,
    pub(crate) turn: Turn,
    pub(crate) id: String,
    pub(crate) created: u64,
    /// How many pieces of reasoning, text and tool calls a stream of it has.
    pub(crate) fragments: u64,
    reasoning_fragments: u64,
    prompt_tokens: u64,
    cached_tokens: u64,
    call_ids: Vec<String>,
}

impl Completion {
    pub(crate) fn new(mut turn: Turn, asked: Asked, request: &RecordedRequest, ids: &Ids) -> Self {
        if !asked.thinking {
            turn.reasoning = "".into();
        }
        let reasoning = Fragments::words(&turn.reasoning).count();
        let text = Fragments::words(&turn.text).count();
        let call = |call: &Call| 1 + Fragments::arguments(&call.arguments).count();
        Self {
            id: ids.reply(),
            created: ids.created(),
            fragments: reasoning + text + turn.calls.iter().map(call).sum::<u64>(),
            reasoning_fragments: reasoning,
            prompt_tokens: request.prompt_tokens(),
            cached_tokens: request.cached_tokens(),
            call_ids: turn.calls.iter().map(|_| ids.call()).collect(),
            asked,
            turn,
        }
    }

    /// The reasoning's share of the completion tokens.
    pub(crate) fn reasoning_tokens(&self) -> u64 {
        self.reasoning_fragments.min(self.usage().completion)
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (&String, &Call)> {
        self.call_ids.iter().zip(&self.turn.calls)
    }

    pub(crate) fn finish_reason(&self) -> &str {
        match &self.turn.finish_reason {
            Some(reason) => reason,
            None if self.turn.calls.is_empty() => "stop",
            None => "tool_calls",
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        self.turn.usage.unwrap_or(Usage {
            prompt: self.prompt_tokens,
            cache_hit: self.cached_tokens,
            completion: self.fragments,
        })
    }
}
