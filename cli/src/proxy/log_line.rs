//! What the log says of a request: one line, and more if it had second tries or was cut.

use std::{
    error::Error,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use dsh_mimic::{Decision, SecondTryCause, trajectory::ReplyEnd};

use crate::note;

/// What is learned of a request on its way. It travels as an extension, since a request that fails
/// or is abandoned has no response to carry it back.
#[derive(Default)]
pub(crate) struct RequestFacts {
    /// That of its first try.
    pub(super) decision: OnceLock<Decision>,
    /// That of its latest try.
    end: Mutex<Option<ReplyEnd>>,
    second_tries: Mutex<Vec<SecondTryCause>>,
}

impl RequestFacts {
    pub(super) fn set_end(&self, end: Option<ReplyEnd>) {
        *self.end.lock().unwrap_or_else(PoisonError::into_inner) = end;
    }

    pub(super) fn second_tries(&self) -> MutexGuard<'_, Vec<SecondTryCause>> {
        self.second_tries
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn end(&self) -> Option<ReplyEnd> {
        *self.end.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
struct Subject {
    request: String,
    is_logged: bool,
    facts: Arc<RequestFacts>,
}

impl Subject {
    fn log(&self, outcome: &str) {
        if !self.is_logged {
            return;
        }
        let decision = self.facts.decision.get();
        let decided = decision.map_or("refused".into(), describe);
        // A model's name is the caller's text, and must not forge a line or flood the log.
        let line = format!("{} {decided} -> {outcome}", self.request);
        note(
            line.chars()
                .map(|c| if c.is_control() { ' ' } else { c })
                .take(1_000)
                .collect::<String>(),
        );
    }
}

fn describe(decision: &Decision) -> String {
    let detail = decision.detail().map(|detail| format!(": {detail}"));
    let route = decision.route().map(|route| format!("{route} "));
    format!(
        "{}{} ({}{})",
        route.unwrap_or_default(),
        decision.action(),
        decision.reason(),
        detail.unwrap_or_default()
    )
}

/// Written when dropped, so that a request whose caller leaves is logged too.
pub(super) struct LogLine {
    subject: Subject,
    pub(super) outcome: String,
}

impl LogLine {
    /// The query is left out, since it may hold a key.
    pub(super) fn new(method: &http::Method, path: &str, is_logged: bool) -> Self {
        Self {
            subject: Subject {
                request: format!("{method} {path}"),
                is_logged,
                facts: Arc::default(),
            },
            outcome: "the caller left".into(),
        }
    }

    pub(super) fn facts(&self) -> &Arc<RequestFacts> {
        &self.subject.facts
    }

    pub(super) fn end_line(&self) -> EndLine {
        EndLine {
            subject: self.subject.clone(),
            cause: None,
        }
    }
}

impl Drop for LogLine {
    fn drop(&mut self) {
        self.subject.log(&self.outcome);
    }
}

/// Written when dropped, if there is more to say of the reply.
pub(super) struct EndLine {
    subject: Subject,
    cause: Option<String>,
}

impl EndLine {
    /// How the latest try ended, if it was a model's reply with a 2xx status.
    pub(super) fn reply_end(&self) -> Option<ReplyEnd> {
        self.subject.facts.end()
    }

    pub(super) fn note_error(&mut self, error: &(dyn Error + 'static)) {
        self.cause = anyhow::Chain::new(error).last().map(ToString::to_string);
    }
}

impl Drop for EndLine {
    fn drop(&mut self) {
        for cause in self.subject.facts.second_tries().iter() {
            self.subject.log(&format!("second try: {cause}"));
        }
        if let Some(cause) = &self.cause {
            let outcome = format!("cut: the upstream's connection broke: {cause}");
            self.subject.log(&outcome);
        } else if self.reply_end() == Some(ReplyEnd::Cut) {
            let outcome = "cut: the upstream closed before the reply's end";
            self.subject.log(outcome);
        }
    }
}
