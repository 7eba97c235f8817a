//! The client's one error type.

use std::{fmt, time::Duration};

use tower::BoxError;

use super::Usage;
use crate::provider::Endpoint;

/// What went wrong, by what the caller can do about it.
///
/// OpenRouter's `metadata.error_type` decides the kind first, and then the HTTP status. The client
/// retries only where a kind says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The client or the request could not be built. Nothing was sent.
    Setup,
    /// The key was refused, with a 401.
    BadKey,
    /// The account has no balance or quota left: a 402, or OpenCode Go's 401 for credits or limits.
    NoBalance,
    /// A person must allow the model's region in the provider's settings. OpenCode Go says so with
    /// a 403 or a 400.
    RegionOptIn,
    /// Too many requests: a 429, or OpenRouter's 402 for a balance that requests in flight hold. It
    /// is retried.
    RateLimit,
    /// The history and the output limit together exceed the model's window: a 413, or a 400 about
    /// the context length.
    ContextTooLong,
    /// The provider refused the request for another reason, or redirected it.
    BadRequest,
    /// The provider failed: a 5xx, an error inside a 200 that names no other kind, or the finish
    /// reason `aborted` or `insufficient_system_resource`. It is retried.
    Server,
    /// No connection could be made, or it broke before the reply began. It is retried.
    Transport,
    /// A deadline passed. The provider's own timeout, such as a 408, is retried. The client's
    /// deadlines are not.
    Timeout,
    /// The reply stopped before its end. It is retried.
    CutStream,
    /// The reply had no text and no call that can be run. It is retried, unless the provider names
    /// the output limit or [second tries](crate::layer) have already been made.
    EmptyReply,
    /// The model refused, or a content filter stopped the request or the reply: `content_filter`,
    /// DeepSeek's `Content Exists Risk`, or OpenRouter's moderation.
    Filtered,
    /// The reply is no chat completion or has an unknown finish reason, or one event of it, or the
    /// whole of a reply that is not streamed, is over 16 MiB.
    InvalidReply,
    /// The reply's text is not the JSON that [`Reply::json`](super::Reply::json) was asked for.
    InvalidJson,
}

/// A request that failed. It never holds the key.
#[derive(Debug)]
pub struct Error(Box<Inner>);

#[derive(Debug)]
struct Inner {
    kind: ErrorKind,
    message: String,
    status: Option<u16>,
    retry_after: Option<Duration>,
    can_pass: bool,
    billed: Usage,
    text: Text,
    source: Option<BoxError>,
}

/// The model's words, which are neither clipped nor redacted, and so stay out of `Debug`.
struct Text(String);

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        use ErrorKind::{CutStream, EmptyReply, RateLimit, Server, Transport};
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            status: None,
            retry_after: None,
            can_pass: matches!(
                kind,
                RateLimit | Server | Transport | CutStream | EmptyReply
            ),
            billed: Usage::default(),
            text: Text(String::new()),
            source: None,
        }))
    }

    /// An error from below. A URL is left out, since its query may hold a key.
    pub(super) fn caused_by(kind: ErrorKind, message: &str, source: impl Into<BoxError>) -> Self {
        let (kind, source) = match source.into().downcast::<reqwest::Error>() {
            Ok(error) if error.is_builder() => (ErrorKind::Setup, error.without_url().into()),
            Ok(error) if error.is_timeout() && !error.is_connect() => {
                (ErrorKind::Timeout, error.without_url().into())
            }
            Ok(error) => (kind, error.without_url().into()),
            Err(other) => (kind, other),
        };
        let mut error = Self::new(kind, message);
        error.0.source = Some(source);
        error
    }

    pub(super) fn with_response(mut self, status: u16, retry_after: Option<Duration>) -> Self {
        self.0.status = Some(status);
        self.0.retry_after = retry_after;
        self
    }

    pub(super) fn with_can_pass(mut self, can_pass: bool) -> Self {
        self.0.can_pass = can_pass;
        self
    }

    pub(super) fn with_billed(mut self, billed: Usage) -> Self {
        self.0.billed = billed;
        self
    }

    pub(super) fn with_text(mut self, text: String) -> Self {
        self.0.text = Text(text);
        self
    }

    /// The error as the caller may see it.
    pub(super) fn for_caller(mut self, endpoint: &Endpoint) -> Self {
        let Inner { kind, message, .. } = &mut *self.0;
        endpoint.redact(message);
        if let (ErrorKind::BadKey, Some(variable)) = (kind, endpoint.missing_key_variable()) {
            *message += &format!(" (no key was sent: set {variable} and call with_key_from_env)");
        }
        self
    }

    /// The class of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The provider's own message, or ours where it gave none. It includes the cause in
    /// OpenRouter's `metadata.raw`, and is clipped at 2,000 characters.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// All that the model wrote in the attempt that failed: its visible text, then any refusal.
    pub fn text(&self) -> &str {
        &self.0.text.0
    }

    /// The HTTP status, if it was not a success.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// How long the provider asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The tokens that the provider reported for this attempt and those before it.
    pub fn billed(&self) -> Usage {
        self.0.billed
    }

    /// Whether the same request could succeed later.
    pub fn is_transient(&self) -> bool {
        self.0.can_pass
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind() {
            ErrorKind::Setup => "not sent",
            ErrorKind::BadKey => "bad key",
            ErrorKind::NoBalance => "no balance",
            ErrorKind::RegionOptIn => "region opt-in needed",
            ErrorKind::RateLimit => "rate limit",
            ErrorKind::ContextTooLong => "context too long",
            ErrorKind::BadRequest => "bad request",
            ErrorKind::Server => "server error",
            ErrorKind::Transport => "transport error",
            ErrorKind::Timeout => "timeout",
            ErrorKind::CutStream => "cut stream",
            ErrorKind::EmptyReply => "empty reply",
            ErrorKind::Filtered => "filtered",
            ErrorKind::InvalidReply => "invalid reply",
            ErrorKind::InvalidJson => "invalid JSON",
        })?;
        if let Some(status) = self.status() {
            write!(f, " (HTTP {status})")?;
        }
        write!(f, ": {}", self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
