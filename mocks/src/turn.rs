//! What the model says in one reply, in no wire format.

use std::sync::Arc;

/// The strings are shared, so cloning a long reply is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turn {
    pub(crate) reasoning: Arc<str>,
    pub(crate) text: Arc<str>,
    pub(crate) calls: Vec<Call>,
    pub(crate) finish_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) arguments: Arc<str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub(crate) prompt: u64,
    pub(crate) cache_hit: u64,
    pub(crate) completion: u64,
}

impl Usage {
    pub(crate) fn cache_miss(self) -> u64 {
        self.prompt.saturating_sub(self.cache_hit)
    }
}
