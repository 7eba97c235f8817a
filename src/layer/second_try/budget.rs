//! What a run of requests may spend, with all of their retries and second tries.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::wire::reply::{Prices, Usage};

/// Clones share what is spent. The default has no limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Budget {
    pub(crate) tokens: Option<u64>,
    pub(crate) dollars: Option<(f64, Prices)>,
    spent: Arc<Mutex<Usage>>,
}

impl Budget {
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn has_limit(&self) -> bool {
        self.tokens.is_some() || self.dollars.is_some()
    }

    pub(crate) fn add(&self, usage: Usage) {
        *self.lock() += usage;
    }

    pub(crate) fn spent(&self) -> Usage {
        *self.lock()
    }

    /// Whether another request may go out.
    pub(crate) fn has_room(&self) -> bool {
        let spent = self.spent();
        let (input, output) = (spent.prompt.unwrap_or(0), spent.completion.unwrap_or(0));
        self.tokens
            .is_none_or(|limit| input.saturating_add(output) < limit)
            && self
                .dollars
                .is_none_or(|(limit, prices)| spent.cost(&prices) < limit)
    }

    fn lock(&self) -> MutexGuard<'_, Usage> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
