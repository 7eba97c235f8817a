//! A task as it goes.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{Stream, StreamExt, stream::BoxStream};
use tokio::sync::mpsc;

use super::{Error, Outcome};
use crate::{ToolCall, client, tools::Output};

/// One step of a task. It serializes, for a web page.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A part of a reply. By its `Done`, the reply is in the chat and has been saved.
    Model(client::Event),
    /// A call was approved, and runs with these arguments.
    CallStarted(ToolCall),
    /// One of the model's calls has its result, in the chat and saved. Every call gets one, even if
    /// it never started.
    CallFinished(ToolCall, Output),
    /// The history was too long, and a shorter one is sent.
    Shortened,
    /// The last event.
    Done(Box<Outcome>),
    /// The reasoning and text shown of this reply are void, and a retry follows. Only a task
    /// [that asked for it](super::Task::with_retractions) has this event.
    Retracted,
}

/// The events of one task. It ends after [`Event::Done`] or one error.
///
/// The task runs only while this is polled.
#[must_use = "nothing is sent until the stream is polled"]
pub struct Events<'a>(pub(super) BoxStream<'a, Result<Event, Error>>);

impl Stream for Events<'_> {
    type Item = Result<Event, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl fmt::Debug for Events<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

/// Where a task's events go, if anyone reads them.
#[derive(Default)]
pub(super) struct Audience(pub(super) Option<mpsc::Sender<Result<Event, Error>>>);

impl Audience {
    /// Waits until the caller has taken the event, so that the task never runs ahead of it.
    pub(super) async fn tell(&self, event: Event) {
        if let Some(events) = &self.0
            && events.send(Ok(event)).await.is_ok()
        {
            drop(events.reserve().await);
        }
    }
}
