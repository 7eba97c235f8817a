//! Token counts.

/// The tokens that a reply cost. A count is `None` where the provider gave none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub(crate) prompt: Option<u64>,
    pub(crate) cache_hit: Option<u64>,
    pub(crate) completion: Option<u64>,
    pub(crate) reasoning: Option<u64>,
}

impl Usage {
    /// Input tokens, cache hits included.
    pub fn prompt_tokens(&self) -> Option<u64> {
        self.prompt
    }

    /// Input tokens served from the provider's prefix cache.
    pub fn cache_hit_tokens(&self) -> Option<u64> {
        self.cache_hit
    }

    /// Output tokens, reasoning included.
    pub fn completion_tokens(&self) -> Option<u64> {
        self.completion
    }

    /// Output tokens spent on reasoning.
    pub fn reasoning_tokens(&self) -> Option<u64> {
        self.reasoning
    }

    /// Keeps the latest of each count.
    pub(super) fn update(&mut self, newer: Self) {
        self.prompt = newer.prompt.or(self.prompt);
        self.cache_hit = newer.cache_hit.or(self.cache_hit);
        self.completion = newer.completion.or(self.completion);
        self.reasoning = newer.reasoning.or(self.reasoning);
    }
}
