//! A task that failed.

use std::fmt;

use tower::BoxError;

use super::outcome::Progress;
use crate::client::{self, Chat, Message, Usage};

/// A request or a save failed, or an approval was for a call that does not wait. The chat holds all that was done, and can be resumed.
#[derive(Debug)]
pub struct Error {
    cause: Cause,
    progress: Box<Progress>,
}

#[derive(Debug)]
pub(super) enum Cause {
    Request(client::Error),
    Save(BoxError),
    /// With the id of the call.
    NotWaiting(String),
}

impl Cause {
    /// For a span, so it holds nothing that anyone wrote.
    pub(super) fn kind(&self) -> String {
        match self {
            Self::Request(error) => format!("{:?}", error.kind()),
            Self::Save(_) => "Save".into(),
            Self::NotWaiting(_) => "NotWaiting".into(),
        }
    }
}

impl Error {
    pub(super) fn new(cause: Cause, progress: Progress) -> Self {
        let progress = Box::new(progress);
        Self { cause, progress }
    }

    /// The client's error, if it was a request that failed.
    pub fn request_error(&self) -> Option<&client::Error> {
        match &self.cause {
            Cause::Request(error) => Some(error),
            Cause::Save(_) | Cause::NotWaiting(_) => None,
        }
    }

    /// The tokens that providers reported for all of the task's requests, the failed one included.
    pub fn billed(&self) -> Usage {
        self.progress.billed
    }

    /// Your messages that got no reply, and so are not in the chat.
    pub fn unsent(&self) -> &[Message] {
        &self.progress.unsent
    }

    /// The chat, if the task owned it.
    pub fn into_chat(self) -> Option<Chat> {
        Some(self.progress.chat?.0)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Request(error) => error.fmt(f),
            Cause::Save(error) => write!(f, "the chat was not saved: {error}"),
            Cause::NotWaiting(id) => write!(f, "the call {id} does not wait for approval"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.cause {
            Cause::Request(error) => error.source(),
            Cause::Save(error) => error.source(),
            Cause::NotWaiting(_) => None,
        }
    }
}
