//! A task that failed.

use std::fmt;

use tower::BoxError;

use super::outcome::Progress;
use crate::client::{self, Message, Usage};

/// A request or a save failed. The chat holds all that was done, and can be resumed.
#[derive(Debug)]
pub struct Error {
    cause: Cause,
    progress: Box<Progress>,
}

#[derive(Debug)]
pub(super) enum Cause {
    Request(client::Error),
    Save(BoxError),
}

impl Error {
    pub(super) fn new(cause: Cause, progress: Progress) -> Self {
        let progress = Box::new(progress);
        Self { cause, progress }
    }

    /// The client's error, unless it was a save that failed.
    pub fn request_error(&self) -> Option<&client::Error> {
        match &self.cause {
            Cause::Request(error) => Some(error),
            Cause::Save(_) => None,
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
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Request(error) => error.fmt(f),
            Cause::Save(error) => write!(f, "the chat was not saved: {error}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.cause {
            Cause::Request(error) => error.source(),
            Cause::Save(error) => error.source(),
        }
    }
}
