//! Reads a trial's journal, for what its requests cost and how they went.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use dsh_mimic::{
    Effort, Usage,
    trajectory::{JournalLine, Record, ReplyRecord, RequestRecord, UsageRecord},
};

use super::Outcome;
use crate::{prices::Charge, proxy::is_of_conversation};

/// The provider has stalled if the agent ends after waiting on it for this share of its time.
const STALL: f64 = 0.25;
/// An agent that ends by itself, after an answer, may just have left a request behind.
const LEAST_STALL: Duration = Duration::from_secs(30);

/// How long the agent ran, and what ended it.
#[derive(Clone, Copy)]
pub(crate) struct AgentsRun {
    pub(crate) time: Duration,
    pub(crate) timed_out: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) tokens: Option<UsageRecord>,
    pub(crate) charges: Vec<Charge>,
    /// The hosts that a router passed the conversation itself to, in order.
    pub(crate) served_by: Vec<String>,
    pub(crate) has_answer: bool,
    pub(crate) requests: u64,
    pub(super) started: Option<SystemTime>,
    /// The one that the proxy set.
    pub(super) effort: Option<Effort>,
    is_bootstrapped: bool,
    /// Why the first request of the conversation itself went out as it did.
    first_reason: Option<String>,
    /// How the provider failed, if that was the last reply that the agent got.
    failure: Option<String>,
    silence: Silence,
    /// The requests that have no reply.
    open: HashMap<String, OpenRequest>,
    has_gap: bool,
    ends_torn: bool,
}

#[derive(Debug)]
struct OpenRequest {
    sent: Option<SystemTime>,
    /// The time from the first request to it, if it is of the conversation itself.
    since_first: Option<Duration>,
}

/// The agent's wait for output since its last answer, over all the requests that it gave up.
#[derive(Debug, Default)]
struct Silence {
    ms: u64,
    until_ms: u64,
    /// Whether the last of them never began to reason.
    had_nothing: bool,
}

impl Traffic {
    /// A journal that does not exist had no traffic.
    pub(crate) fn read(journal: &Path) -> Result<Self> {
        let read = match File::open(journal) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            file => file.and_then(|file| Self::from_lines(BufReader::new(file))),
        };
        read.with_context(|| journal.display().to_string())
    }

    fn from_lines(journal: impl BufRead) -> io::Result<Self> {
        let mut traffic = Self::default();
        for line in journal.split(b'\n') {
            let line = line?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            if line.trim_ascii().is_empty() {
                continue;
            }
            traffic.has_gap |= traffic.ends_torn;
            match serde_json::from_slice(line) {
                Ok(line) => traffic.add(&line),
                Err(_) => traffic.ends_torn = true,
            }
        }
        Ok(traffic)
    }

    fn add(&mut self, line: &JournalLine) {
        match line.record() {
            Record::Request(request) => self.add_request(request, line.unix_ms()),
            Record::Reply(reply) => self.add_reply(reply, line.unix_ms().unwrap_or(0)),
            _ => {}
        }
    }

    fn add_request(&mut self, request: &RequestRecord, unix_ms: Option<u64>) {
        self.requests += 1;
        // humantime writes no year past 9999.
        let unix_ms = unix_ms.filter(|ms| *ms < 1 << 47);
        let time = unix_ms.map(|ms| SystemTime::UNIX_EPOCH + Duration::from_millis(ms));
        self.started = self.started.or(time);
        self.effort = self.effort.or(request.added_effort());
        self.is_bootstrapped |= request.action() == Some("bootstrap");
        let is_main = is_of_conversation(request.reason(), request.detail());
        if is_main && self.first_reason.is_none() {
            self.first_reason = request.reason().map(String::from);
        }
        let since_first = time
            .zip(self.started)
            .and_then(|(time, first)| time.duration_since(first).ok());
        self.open.insert(
            request.id().into(),
            OpenRequest {
                sent: time,
                since_first: is_main.then(|| since_first.unwrap_or_default()),
            },
        );
    }

    fn add_reply(&mut self, reply: &ReplyRecord, unix_ms: u64) {
        self.add_usage(reply.usage());
        let request = self.open.remove(reply.request_id());
        self.charges.push(Charge {
            sent: request.as_ref().and_then(|it| it.sent),
            usage: reply.usage(),
            billed: reply.billed(),
        });
        match request.map(|it| it.since_first) {
            Some(Some(_)) => self.add_ending(reply, unix_ms),
            Some(None) => {}
            None => self.has_gap = true,
        }
    }

    fn add_usage(&mut self, usage: Usage) {
        if usage.prompt_tokens().is_some() || usage.completion_tokens().is_some() {
            self.tokens.get_or_insert(UsageRecord::ZERO).0 += usage;
        }
    }

    fn add_ending(&mut self, reply: &ReplyRecord, unix_ms: u64) {
        self.failure = match (reply.stop_reason(), reply.status()) {
            // Not every release wrote `silentMs`.
            ("aborted", None) if !self.has_answer && reply.silent_ms().is_none() => {
                Some("no answer".into())
            }
            // The agent left, as at its timeout. If the model was at work, earlier faults were past.
            ("aborted", _) if !reply.reasoning().is_empty() => {
                self.silence = Silence::default();
                self.silence.add(reply, unix_ms);
                None
            }
            ("aborted", _) => return self.silence.add(reply, unix_ms),
            // A provider that has answered refuses what the agent then made, such as too long a history.
            ("error", Some(400 | 413 | 422)) if self.has_answer => None,
            ("error", None) => Some("no connection".into()),
            ("error", Some(200..300)) => Some("the reply was cut or held an error".into()),
            ("error", Some(status)) => Some(format!("status {status}")),
            ("insufficient_system_resource", _) => Some("the provider ran out of resources".into()),
            ("providerAborted", _) => Some("the provider aborted the reply".into()),
            _ => {
                let is_new = |host: &&str| !self.served_by.iter().any(|it| it == host);
                let new_host = reply.served_by().filter(is_new);
                self.served_by.extend(new_host.map(String::from));
                (self.has_answer, self.silence) = (true, Silence::default());
                None
            }
        };
    }

    /// Why the trial is counted apart, whatever its test said.
    pub(crate) fn fault(
        &self,
        should_bootstrap: bool,
        run: AgentsRun,
    ) -> Option<(Outcome, String)> {
        if !self.is_whole(run) {
            return Some(Self::lost_line());
        }
        if let Some(failure) = self.failure.as_deref().or(self.stall(run)) {
            return Some((Outcome::ProviderFailure, failure.into()));
        }
        let silence = "no request with tools reached the proxy";
        if should_bootstrap && !self.is_bootstrapped {
            let why = self.first_reason.as_deref().unwrap_or(silence);
            return Some((Outcome::NotBootstrapped, why.into()));
        }
        // In another arm this is not bootstrapped. As a failed task here, it would favour that arm.
        let is_silent = self.first_reason.is_none();
        is_silent.then(|| (Outcome::AgentFailure, silence.into()))
    }

    pub(crate) fn lost_line() -> (Outcome, String) {
        (Outcome::IncompleteRecord, "the journal lost a line".into())
    }

    /// At a timeout, a sandbox may end the proxy before it has written its last lines. That matters
    /// only if the request in flight was old enough to have stalled.
    fn is_whole(&self, run: AgentsRun) -> bool {
        let mut in_flight = self.open.values().filter_map(|it| it.since_first);
        let ends_well = if run.timed_out {
            in_flight.all(|since_first| since_first >= run.time.mul_f64(1.0 - STALL))
        } else {
            !self.ends_torn && in_flight.next().is_none()
        };
        ends_well && !self.has_gap
    }

    fn stall(&self, run: AgentsRun) -> Option<&'static str> {
        let waited = Duration::from_millis(self.silence.ms);
        if waited > run.time.mul_f64(STALL) && (run.timed_out || waited >= LEAST_STALL) {
            return Some("the provider stalled");
        }
        let gave_up = !run.timed_out && !self.has_answer && self.silence.had_nothing;
        gave_up.then_some("no answer")
    }
}

impl Silence {
    /// Requests that waited side by side count once.
    fn add(&mut self, reply: &ReplyRecord, unix_ms: u64) {
        let since_last = unix_ms.saturating_sub(self.until_ms);
        self.ms += reply.silent_ms().unwrap_or(0).min(since_last);
        self.until_ms = self.until_ms.max(unix_ms);
        self.had_nothing = reply.silent_ms().is_some() && reply.reasoning().is_empty();
    }
}

#[cfg(test)]
mod tests;
