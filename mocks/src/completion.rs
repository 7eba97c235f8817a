//! A scripted turn fitted to one request, in no wire format yet.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Map, Value};

use crate::{
    fragments::Fragments,
    ids::Ids,
    reply::{Call, Turn, Usage},
};

const BYTES_PER_TOKEN: usize = 4;

/// What an accepted request asks of its reply.
pub(crate) struct Asked {
    pub(crate) model: String,
    pub(crate) stream: bool,
    pub(crate) include_usage: bool,
    pub(crate) thinking: bool,
    pub(crate) body_len: usize,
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
    call_ids: Vec<String>,
}

impl Completion {
    pub(crate) fn new(mut turn: Turn, asked: Asked, ids: &Ids) -> Self {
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
            prompt: self.asked.body_len.div_ceil(BYTES_PER_TOKEN) as u64,
            cache_hit: 0,
            completion: self.fragments,
        })
    }
}
