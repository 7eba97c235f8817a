//! What a trial's journal says of it.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result};
use dsh_mimic::__cli::{Usage, UsageRecord};
use serde::Deserialize;

use super::Outcome;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Request {
        id: String,
        action: Option<String>,
        reason: Option<String>,
        detail: Option<String>,
    },
    Reply(Reply),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    request: String,
    status: Option<u16>,
    stop_reason: String,
    tokens: UsageRecord,
}

#[derive(Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) tokens: Option<UsageRecord>,
    pub(crate) has_answer: bool,
    is_bootstrapped: bool,
    /// Why the first request of the conversation itself went out as it did.
    first_reason: Option<String>,
    /// How the provider failed, if that was the last reply that the agent got.
    failure: Option<String>,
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
        let mut side_requests = HashSet::new();
        for line in journal.split(b'\n') {
            match serde_json::from_slice(&line?) {
                Ok(Line::Request {
                    id,
                    action,
                    reason,
                    detail,
                }) => {
                    traffic.is_bootstrapped |= action.as_deref() == Some("bootstrap");
                    // Under `native` the reason is `disabled`, and the detail tells.
                    let mut words = reason.iter().chain(&detail);
                    if words.any(|word| word == "side-request" || word == "not-chat") {
                        side_requests.insert(id);
                    } else {
                        traffic.first_reason = traffic.first_reason.or(reason);
                    }
                }
                Ok(Line::Reply(reply)) => {
                    traffic.add_usage(reply.tokens.0);
                    if !side_requests.contains(&reply.request) {
                        traffic.add_ending(&reply);
                    }
                }
                // A trial that was killed may leave a torn line.
                Err(_) => {}
            }
        }
        Ok(traffic)
    }

    fn add_usage(&mut self, usage: Usage) {
        if usage.prompt_tokens().is_some() || usage.completion_tokens().is_some() {
            self.tokens.get_or_insert(UsageRecord::ZERO).0 += usage;
        }
    }

    fn add_ending(&mut self, reply: &Reply) {
        self.failure = match (reply.stop_reason.as_str(), reply.status) {
            ("aborted", None) if !self.has_answer => Some("no answer".into()),
            // The agent left, as at its timeout.
            ("aborted", _) => return,
            // A provider that has answered refuses what the agent then made, such as too long a history.
            ("error", Some(400 | 413 | 422)) if self.has_answer => None,
            ("error", None) => Some("no connection".into()),
            ("error", Some(200..300)) => Some("the reply was cut or held an error".into()),
            ("error", Some(status)) => Some(format!("status {status}")),
            ("insufficient_system_resource", _) => Some("the provider ran out of resources".into()),
            _ => {
                self.has_answer = true;
                None
            }
        };
    }

    /// Why the trial is counted apart, whatever its test said.
    pub(crate) fn fault(&self, should_bootstrap: bool) -> Option<(Outcome, String)> {
        if let Some(failure) = &self.failure {
            return Some((Outcome::ProviderFailure, failure.clone()));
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
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each exchange is a request's reason, and its reply's status and stop reason.
    fn outcome(exchanges: &[(&str, u16, &str)]) -> Option<Outcome> {
        let mut journal = String::from("{\"torn\n");
        for (id, &(reason, status, stop)) in exchanges.iter().enumerate() {
            let action = if reason == "first-request" {
                "bootstrap"
            } else {
                "pass"
            };
            let request = json!({"type": "request", "id": id.to_string(), "action": action, "reason": reason});
            let reply = json!({"type": "reply", "request": id.to_string(), "status": status, "stopReason": stop, "tokens": {}});
            journal += &format!("{request}\n{reply}\n");
        }
        let traffic = Traffic::from_lines(journal.as_bytes()).unwrap();
        traffic.fault(true).map(|(outcome, _)| outcome)
    }

    #[test]
    fn only_a_failure_that_the_agent_did_not_get_past_is_the_providers() {
        use Outcome::{NotBootstrapped, ProviderFailure};
        let (first, busy) = (
            ("first-request", 200, "toolUse"),
            ("promoted", 503, "error"),
        );
        for (exchanges, expected) in [
            (vec![first, busy, ("promoted", 200, "stop")], None),
            (vec![first, ("side-request", 500, "error")], None),
            (vec![first, ("promoted", 400, "error")], None),
            (vec![("first-request", 200, "aborted")], None),
            (vec![first, busy], Some(ProviderFailure)),
            (
                vec![first, busy, ("promoted", 200, "aborted")],
                Some(ProviderFailure),
            ),
            (
                vec![first, ("promoted", 200, "error")],
                Some(ProviderFailure),
            ),
            (vec![("first-request", 400, "error")], Some(ProviderFailure)),
            (vec![("no-shell", 200, "stop")], Some(NotBootstrapped)),
            (vec![], Some(NotBootstrapped)),
        ] {
            assert_eq!(outcome(&exchanges), expected, "{exchanges:?}");
        }
    }
}
