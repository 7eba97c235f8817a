//! What happened to a request's tries, for a caller that must count and time them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::budget::Budget;
use crate::{Decision, wire::reply::Usage};

/// The layer keeps it up to date if it finds one on a request's extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct TryRecord(Arc<Mutex<TriesSoFar>>);

#[derive(Debug, Default)]
pub(crate) struct TriesSoFar {
    pub(crate) discarded: usize,
    /// What the discarded replies cost.
    pub(crate) wasted: Usage,
    /// They count against it, and no second try follows once it is spent.
    pub(crate) budget: Budget,
    /// The request's body, from which the budget estimates what a try does not report.
    pub(crate) request: Bytes,
    /// Whether the layer has ended the latest try, and has counted it against the budget.
    pub(crate) is_counted: bool,
    /// How the latest second try went out.
    pub(crate) decision: Option<Decision>,
    /// Whether the model has written anything in the current try, held back or not.
    pub(crate) has_output: bool,
    /// Grows whenever the model writes, and with each discarded reply.
    pub(crate) progress: u64,
}

impl TriesSoFar {
    pub(super) fn count_discarded(&mut self) {
        self.discarded += 1;
        self.progress += 1;
        self.has_output = false;
    }
}

impl TryRecord {
    pub(crate) fn lock(&self) -> MutexGuard<'_, TriesSoFar> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
