//! What happened to a request's tries, for a caller that must count and time them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::budget::Budget;
use crate::{Decision, wire::reply::Usage};

/// A shared record of a request's tries. The layer updates one that it finds in the request's
/// extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct TryRecord(Arc<Mutex<TriesSoFar>>);

#[derive(Debug, Default)]
pub(crate) struct TriesSoFar {
    pub(crate) discarded: usize,
    /// What the discarded replies cost.
    pub(crate) wasted: Usage,
    /// Discarded replies count against this budget. No second try is sent once it is spent.
    pub(crate) budget: Budget,
    /// The request's body, from which the budget estimates what a try does not report.
    pub(crate) request: Bytes,
    /// Whether the layer has ended the latest try, and has counted it against the budget.
    pub(crate) is_counted: bool,
    /// The decision for the latest second try.
    pub(crate) decision: Option<Decision>,
    /// Whether the model has written anything in the current try, held back or not.
    pub(crate) has_output: bool,
    /// A counter that grows with each piece of output and each discarded reply, to tell progress
    /// from a stall.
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
