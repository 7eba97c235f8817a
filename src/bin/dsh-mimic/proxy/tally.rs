//! One log line and one count for each request.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use dsh_mimic::{Action, Decision, Host, Reason};
use serde::Serialize;

use crate::note;

/// Past this many kinds of failure, new ones are not kept.
const MAX_FAILURES: usize = 16;

/// Serialized, it is the answer of `/healthz`.
#[derive(Clone, Serialize)]
pub(crate) struct Counts {
    status: &'static str,
    decisions: BTreeMap<&'static str, u64>,
    pub(crate) reasons: BTreeMap<&'static str, u64>,
    /// First requests that the provider accepted. A retry after a refusal is no new conversation.
    #[serde(skip)]
    pub(crate) bootstrapped: u64,
    /// The agent of the last such request.
    #[serde(skip)]
    pub(crate) host: Option<Host>,
    /// The requests for a reply that got an error, by its status and cause.
    #[serde(skip)]
    pub(crate) failures: BTreeMap<String, u64>,
}

pub(crate) struct Tally(Mutex<Counts>);

impl Tally {
    pub(super) fn new() -> Self {
        let actions = [Action::Bootstrap, Action::Execute, Action::Pass];
        Self(Mutex::new(Counts {
            status: "ok",
            decisions: actions.map(|action| (action.as_str(), 0)).into(),
            reasons: BTreeMap::new(),
            bootstrapped: 0,
            host: None,
            failures: BTreeMap::new(),
        }))
    }

    pub(crate) fn counts(&self) -> Counts {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn count_outcome(&self, log: &LogLine, status: http::StatusCode) {
        let decision = log.decision.0.get();
        let reason = decision.map(Decision::reason);
        let mut counts = self.lock();
        if status.is_success() {
            if reason == Some(Reason::FirstRequest) {
                counts.bootstrapped += 1;
                counts.host = decision.and_then(Decision::host).cloned();
            }
        } else if reason != Some(Reason::NotChat)
            && (counts.failures.len() < MAX_FAILURES || counts.failures.contains_key(&log.outcome))
        {
            *counts.failures.entry(log.outcome.clone()).or_default() += 1;
        }
    }

    /// Counts a request on its way out, and gives its decision to its log line.
    pub(super) fn count(&self, extensions: &http::Extensions) {
        let Some((decision, slot)) = extensions
            .get::<Decision>()
            .zip(extensions.get::<DecisionSlot>())
        else {
            return;
        };
        slot.0.get_or_init(|| decision.clone());
        let mut counts = self.lock();
        *counts
            .decisions
            .entry(decision.action().as_str())
            .or_default() += 1;
        *counts
            .reasons
            .entry(decision.reason().as_str())
            .or_default() += 1;
    }
}

/// A response carries its decision, but a request that fails or is abandoned has no response.
#[derive(Clone, Default)]
pub(super) struct DecisionSlot(Arc<OnceLock<Decision>>);

/// Written when dropped, so that a request whose caller leaves is logged too.
pub(super) struct LogLine {
    request: String,
    is_written: bool,
    pub(super) decision: DecisionSlot,
    pub(super) outcome: String,
}

impl LogLine {
    /// The query is left out, since it may hold a key.
    pub(super) fn new(method: &http::Method, path: &str, is_written: bool) -> Self {
        Self {
            request: format!("{method} {path}"),
            is_written,
            decision: DecisionSlot::default(),
            outcome: "the caller left".into(),
        }
    }
}

impl Drop for LogLine {
    fn drop(&mut self) {
        if !self.is_written {
            return;
        }
        let decided = self.decision.0.get().map_or("refused".into(), |decision| {
            let detail = decision
                .detail()
                .map(|detail| format!(": {detail}"))
                .unwrap_or_default();
            let route = decision
                .route()
                .map(|route| format!("{route} "))
                .unwrap_or_default();
            format!(
                "{route}{} ({}{detail})",
                decision.action(),
                decision.reason()
            )
        });
        // A model's name is the caller's text, and must not forge a line or flood the log.
        let line = format!("{} {decided} -> {}", self.request, self.outcome);
        note(
            line.chars()
                .map(|c| if c.is_control() { ' ' } else { c })
                .take(1_000)
                .collect::<String>(),
        );
    }
}
