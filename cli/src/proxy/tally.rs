//! The counts of requests and replies.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use bytes::Bytes;
use dsh_mimic::{
    Action, Decision, Reason, Usage,
    trajectory::{Observer, Reading},
};
use serde::Serialize;

use super::{
    log_line::{LogLine, RequestFacts},
    metrics::Metrics,
};
use crate::exactness;

/// Past this many kinds of failure, new ones are not kept.
const MAX_FAILURES: usize = 16;

/// Serialized, it is the answer of `/healthz`.
#[derive(Clone, Serialize)]
pub(crate) struct Counts {
    status: &'static str,
    decisions: BTreeMap<&'static str, u64>,
    pub(crate) reasons: BTreeMap<&'static str, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) second_tries: BTreeMap<&'static str, u64>,
    /// First requests that the provider accepted. A retry after a refusal is no new conversation.
    #[serde(skip)]
    pub(crate) bootstrapped: u64,
    /// The last such request, or a later one that shows it to be less exact.
    #[serde(skip)]
    pub(crate) bootstrap: Option<Decision>,
    /// How many of those first requests were not exact.
    #[serde(skip)]
    pub(crate) inexact: u64,
    /// The last request that showed a bootstrap not to be exact.
    #[serde(skip)]
    pub(crate) inexact_example: Option<Decision>,
    #[serde(skip)]
    pub(crate) has_unseen_image: bool,
    #[serde(skip)]
    pub(crate) was_switched_off: bool,
    /// The latest request of the user's own conversation.
    #[serde(skip)]
    pub(crate) latest: Option<Decision>,
    /// For each reason, the latest request that had it.
    #[serde(skip)]
    pub(crate) examples: BTreeMap<&'static str, Decision>,
    /// The requests for a reply that got an error, by its status and cause.
    #[serde(skip)]
    pub(crate) failures: BTreeMap<String, u64>,
    #[serde(skip)]
    pub(crate) usage: Usage,
}

/// When the proxy had all of a request. It travels as an extension.
#[derive(Clone)]
pub(super) struct Received(pub(super) Instant);

pub(crate) struct Tally {
    counts: Mutex<Counts>,
    pub(super) metrics: Metrics,
}

impl Tally {
    pub(super) fn new() -> Self {
        let actions = [Action::Bootstrap, Action::Execute, Action::Pass];
        let counts = Mutex::new(Counts {
            status: "ok",
            decisions: actions.map(|action| (action.as_str(), 0)).into(),
            reasons: BTreeMap::new(),
            bootstrapped: 0,
            second_tries: BTreeMap::new(),
            bootstrap: None,
            inexact: 0,
            inexact_example: None,
            has_unseen_image: false,
            was_switched_off: false,
            latest: None,
            examples: BTreeMap::new(),
            failures: BTreeMap::new(),
            usage: Usage::default(),
        });
        Self {
            counts,
            metrics: Metrics::new(),
        }
    }

    pub(crate) fn counts(&self) -> Counts {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The latest request no longer tells what the next will get.
    pub(super) fn note_switch(&self, is_to_off: bool) {
        let mut counts = self.lock();
        counts.latest = None;
        counts.was_switched_off |= is_to_off;
    }

    pub(super) fn count_outcome(&self, log: &LogLine, status: http::StatusCode) {
        self.metrics.count_response(status);
        let decision = log.facts().decision.get();
        let reason = decision.map(Decision::reason);
        let mut counts = self.lock();
        if status.is_success() {
            counts.bootstrapped += u64::from(reason == Some(Reason::FirstRequest));
            if decision.is_some_and(exactness::is_shown_by) {
                counts.bootstrap = decision.cloned();
                if !decision.is_some_and(Decision::looks_exact) {
                    counts.inexact += u64::from(reason == Some(Reason::FirstRequest));
                    counts.inexact_example = decision.cloned();
                }
            }
        } else if reason != Some(Reason::NotChat)
            && (counts.failures.len() < MAX_FAILURES || counts.failures.contains_key(&log.outcome))
        {
            *counts.failures.entry(log.outcome.clone()).or_default() += 1;
        }
    }

    /// Counts a request on its way out, and gives its decision to its log line.
    fn count(&self, extensions: &http::Extensions) {
        let (Some(decision), Some(facts), Some(Received(received))) = (
            extensions.get::<Decision>(),
            extensions.get::<Arc<RequestFacts>>(),
            extensions.get(),
        ) else {
            return;
        };
        facts.decision.get_or_init(|| decision.clone());
        facts.set_end(None);
        self.metrics.count_decision(decision, received.elapsed());
        let mut counts = self.lock();
        if let Some(cause) = decision.second_try() {
            facts.second_tries().push(cause);
            *counts.second_tries.entry(cause.as_str()).or_default() += 1;
        }
        counts
            .examples
            .insert(decision.reason().as_str(), decision.clone());
        counts.has_unseen_image |= decision.has_unseen_image();
        if is_users_own(decision) {
            counts.latest = Some(decision.clone());
        }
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

impl Observer for Tally {
    type State = Option<Arc<RequestFacts>>;

    fn on_request(&self, request: &http::Request<Bytes>) -> Self::State {
        self.count(request.extensions());
        request.extensions().get().cloned()
    }

    /// Counts a reply, and gives its end to the log. `count_outcome` has those that never began.
    fn on_reply(&self, facts: Self::State, reading: &Reading) {
        if !reading.status().is_some_and(|status| status.is_success()) {
            return;
        }
        self.metrics.count_reply(reading);
        self.lock().usage += reading.usage();
        if let Some(facts) = facts {
            facts.set_end(Some(reading.end()));
        }
    }
}

/// Under `native`, only the detail tells a side request.
fn is_users_own(decision: &Decision) -> bool {
    let others = [Reason::NotChat, Reason::SideRequest, Reason::Subagent];
    !others.contains(&decision.reason()) && decision.detail() != Some(Reason::SideRequest.as_str())
}
