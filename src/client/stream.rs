//! A reply as it arrives.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{Stream, StreamExt, stream::BoxStream};

use super::{Error, ErrorKind, Reply};
use crate::ToolCall;

/// One step of a streamed reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// More reasoning.
    Reasoning(String),
    /// More visible text.
    Text(String),
    /// A call has opened, if [`Options::with_call_pieces`](super::Options::with_call_pieces) asked
    /// for this. It is for display: the call may yet be cut, or be voided by [`Event::Retry`].
    #[non_exhaustive]
    ToolCallStart {
        /// The call's number in its reply, from 0.
        index: usize,
        /// Empty if the provider has given none yet.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// More of a started call's arguments. They are never safe to run.
    #[non_exhaustive]
    ToolCallArguments {
        /// As in the call's start.
        index: usize,
        /// The next piece of JSON text.
        text: String,
    },
    /// A whole call. Calls come only once the reply has ended well, so each is safe to run.
    ToolCall(ToolCall),
    /// An attempt failed, and another follows. Any call that it had started is void.
    #[non_exhaustive]
    Retry {
        /// Which retry this is, from 1.
        number: usize,
        /// The wait before it.
        delay: Duration,
        /// Why the attempt failed.
        error: Arc<Error>,
    },
    /// The assembled reply. It is the last event.
    Done(Box<Reply>),
}

/// The events of one reply. It ends after [`Event::Done`] or one error.
///
/// Nothing is sent until it is polled, and dropping it cancels the request.
#[must_use = "nothing is sent until the stream is polled"]
pub struct ReplyStream<'a>(BoxStream<'a, Result<Event, Error>>);

impl<'a> ReplyStream<'a> {
    pub(super) fn new(events: impl Stream<Item = Result<Event, Error>> + Send + 'a) -> Self {
        Self(events.fuse().boxed())
    }

    /// Reads the rest of the stream and gives the whole reply.
    ///
    /// # Errors
    ///
    /// The stream's error, or [`ErrorKind::Setup`] if it had already ended.
    pub async fn reply(mut self) -> Result<Reply, Error> {
        while let Some(event) = self.next().await {
            if let Event::Done(reply) = event? {
                return Ok(*reply);
            }
        }
        Err(Error::new(ErrorKind::Setup, "the stream had already ended"))
    }
}

impl Stream for ReplyStream<'_> {
    type Item = Result<Event, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl fmt::Debug for ReplyStream<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplyStream").finish_non_exhaustive()
    }
}
