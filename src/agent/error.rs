//! A task that failed.

use std::fmt;

use tower::BoxError;

use super::outcome::Progress;
use crate::client::{self, Chat, Message, StaleChat, Usage};

/// A request or a save failed, or an approval was refused. The chat holds all that was done, and can be
/// resumed unless it [is stale](Self::is_stale).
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
    AlreadyDecided(String),
    /// A stored chat got a decision, and the task has no hook to store it.
    DecisionNotSaved(String),
}

impl Cause {
    /// For a span, so it holds nothing that anyone wrote.
    pub(super) fn kind(&self) -> String {
        match self {
            Self::Request(error) => format!("{:?}", error.kind()),
            Self::Save(_) => "Save".into(),
            Self::NotWaiting(_) => "NotWaiting".into(),
            Self::AlreadyDecided(_) => "AlreadyDecided".into(),
            Self::DecisionNotSaved(_) => "DecisionNotSaved".into(),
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
            _ => None,
        }
    }

    /// Whether another copy of the chat got ahead of this one. Open the chat again, and give `run` any
    /// message that is [`unsent`](Self::unsent).
    pub fn is_stale(&self) -> bool {
        match &self.cause {
            Cause::Save(error) => StaleChat::is_cause_of(&**error),
            Cause::AlreadyDecided(_) => true,
            _ => false,
        }
    }

    /// The tokens that providers reported for all of the task's requests, the failed one included.
    pub fn billed(&self) -> Usage {
        self.progress.billed
    }

    /// Your messages that got no reply, and so are not in the chat. One that a failed save could not
    /// take out of the store is not among them: it stays in the chat, for `resume` to send.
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
            Cause::AlreadyDecided(id) => {
                write!(f, "the call {id} was already decided: open the chat again")
            }
            Cause::DecisionNotSaved(id) => write!(
                f,
                "the decision on the call {id} must be saved before it takes effect: \
                 give the task `with_save`"
            ),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.cause {
            Cause::Request(error) => error.source(),
            Cause::Save(error) => error.source(),
            _ => None,
        }
    }
}
