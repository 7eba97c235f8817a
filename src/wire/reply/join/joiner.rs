//! What a format must do to join the streams of several tries.

use std::{borrow::Cow, fmt::Debug};

use http::StatusCode;

use crate::wire::reply::Payload;

/// Rewrites the events of several tries so that they read as one stream. Each format has its own.
pub(crate) trait StreamJoiner: Debug + Send + Sync {
    /// Records an event on its way to the caller. Returns its data, adjusted to follow the earlier
    /// tries, or `None` to drop an opening event that the caller already has.
    fn deliver<'a>(&mut self, payload: &'a Payload) -> Option<Cow<'a, str>>;

    /// Called when a try is discarded. Returns the events that close its open blocks.
    fn close(&mut self) -> String;

    /// The event that ends the stream in an error.
    fn fail(&mut self, failure: &ReplyFailure) -> String;
}

/// Why the caller gets no reply.
#[derive(Clone, Debug)]
pub(crate) struct ReplyFailure {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// The `code` of the error object, in formats that have one.
    pub(crate) code: String,
}

impl ReplyFailure {
    pub(crate) const DEAD_REPLY: &str = "dead_reply";

    /// The status is 400, since agents retry a 5xx for minutes but give up on a bad request.
    pub(crate) fn dead_reply(message: String) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            message,
            code: Self::DEAD_REPLY.into(),
        }
    }

    pub(crate) fn of_second_try(status: StatusCode, cause: &str) -> Self {
        Self::of("the second try", status, cause)
    }

    pub(super) fn of_bootstrap(status: StatusCode, cause: &str) -> Self {
        Self::of("the bootstrap request", status, cause)
    }

    fn of(request: &str, status: StatusCode, cause: &str) -> Self {
        Self {
            status,
            message: format!("dsh-mimic: {request} failed: {cause}"),
            code: status.as_str().into(),
        }
    }

    /// The error's `type`. The formats differ only in their name for a 5xx, which is
    /// `server_error`.
    pub(crate) fn kind(&self, server_error: &'static str) -> &'static str {
        match self.status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => server_error,
        }
    }
}

/// An SSE event whose name is also the `type` in its data. `members` is the JSON of the other
/// fields.
pub(crate) fn named_event(name: &str, members: &str) -> String {
    // JSON has a line break only between tokens, and one here would end the `data` line.
    let members = members.replace('\n', " ");
    format!("event: {name}\ndata: {{\"type\":\"{name}\",{members}}}\n\n")
}
