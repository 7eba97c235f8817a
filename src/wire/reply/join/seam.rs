//! What a format must do to join the streams of several tries.

use std::{borrow::Cow, fmt::Debug};

use http::StatusCode;

use crate::wire::reply::Payload;

/// Follows the events that one caller gets.
pub(crate) trait Seam: Debug + Send + Sync {
    /// Notes an event on its way to the caller. Gives its data as it must read after the tries
    /// before it, or `None` if it repeats their opening.
    fn deliver<'a>(&mut self, payload: &'a Payload) -> Option<Cow<'a, str>>;

    /// The try so far is discarded. Gives the events that close what it left open.
    fn close(&mut self) -> String;

    /// The event that ends the stream in an error.
    fn fail(&mut self, failure: &Failure) -> String;
}

/// Why the caller gets no reply.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// The `code` of the error object, in formats that have one.
    pub(crate) code: String,
}

impl Failure {
    pub(crate) const DEAD_REPLY: &str = "dead_reply";

    /// Agents ask again for minutes after a server's error, and not after a bad request.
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

    /// The error's `type`. Only a server's error has no one name in all formats.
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

/// An event whose name is also the `type` of its data. `members` are the data's others.
pub(crate) fn named_event(name: &str, members: &str) -> String {
    // JSON has a line break only between tokens, and one here would end the `data` line.
    let members = members.replace('\n', " ");
    format!("event: {name}\ndata: {{\"type\":\"{name}\",{members}}}\n\n")
}
