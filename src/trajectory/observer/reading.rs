//! What observers learn of a reply.

use std::{fmt, time::Duration};

use http::StatusCode;

use crate::wire::reply::{Answer, ApiError, Finish, Flaw, Usage};

/// What an [`ObserverLayer`](super::ObserverLayer) saw of one reply. `Debug` shows no reasoning.
#[derive(Clone)]
pub struct Reading {
    pub(super) status: Option<StatusCode>,
    pub(super) end: ReplyEnd,
    pub(super) usage: Usage,
    pub(super) billed: Option<f64>,
    pub(super) served_by: String,
    pub(super) reasoning: String,
    pub(super) tool_names: Vec<String>,
    pub(in crate::trajectory) verdict: Option<Result<Answer, Flaw>>,
    pub(in crate::trajectory) finish: Option<Finish>,
    /// How long the model had written nothing at the end. Measured only when content is kept.
    pub(in crate::trajectory) silence: Option<Duration>,
}

impl Reading {
    /// The HTTP status, if a response came.
    pub fn status(&self) -> Option<StatusCode> {
        self.status
    }

    /// How the reply ended.
    pub fn end(&self) -> ReplyEnd {
        self.end
    }

    /// Whether the reply was valid: it ended well, with text or a tool call.
    pub fn has_answer(&self) -> bool {
        matches!(self.verdict, Some(Ok(_)))
    }

    /// The error in the body, if the reply ended with [`ReplyEnd::Error`].
    pub fn error(&self) -> Option<&ApiError> {
        match &self.verdict {
            Some(Err(Flaw::Error(error))) => Some(error),
            _ => None,
        }
    }

    /// The provider's word for why it stopped the model early, such as `content_filter`.
    pub fn early_stop(&self) -> Option<&str> {
        match &self.verdict {
            Some(Err(Flaw::Stopped(reason))) => Some(reason),
            _ => None,
        }
    }

    /// The last counts that the provider gave. A reply that ends early often has none.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The dollars that the provider says the reply cost, as OpenRouter does in `usage.cost`.
    pub fn billed(&self) -> Option<f64> {
        self.billed
    }

    /// The host that a router such as OpenRouter says it passed the request to.
    pub fn served_by(&self) -> Option<&str> {
        Some(self.served_by.as_str()).filter(|host| !host.is_empty())
    }

    /// The model's reasoning. Empty unless an observer [needs it](super::Observer::needs_content).
    pub fn reasoning(&self) -> &str {
        &self.reasoning
    }

    /// The tool of each call, as the model named it. Empty unless an observer
    /// [needs them](super::Observer::needs_content).
    pub fn tool_names(&self) -> &[String] {
        &self.tool_names
    }
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading")
            .field("status", &self.status)
            .field("end", &self.end)
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReplyEnd {
    /// The provider ended it, for any finish reason.
    Complete,
    /// The provider sent an error in the body.
    Error,
    /// The body broke or closed before the reply's end.
    Cut,
    /// The caller dropped the request or the body before the reply's end.
    Abandoned,
    /// It was compressed, malformed or too large, so its end is not known.
    Unreadable,
    /// No reply began: the service failed, or the status was not 2xx.
    Failed,
}

impl ReplyEnd {
    /// Its name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Error => "error",
            Self::Cut => "cut",
            Self::Abandoned => "abandoned",
            Self::Unreadable => "unreadable",
            Self::Failed => "failed",
        }
    }
}
