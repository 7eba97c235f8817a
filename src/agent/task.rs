//! A task that has not begun, and the two ways to run it.

use std::fmt;

use futures_util::{FutureExt, StreamExt, TryFutureExt, future::BoxFuture, stream};
use tokio::sync::mpsc;
use tower::BoxError;

use super::{Agent, Control, Error, Event, Events, Outcome, run::Run};
use crate::client::{Chat, Message};

/// One task on one chat. Await it for its outcome, or read its [`events`](Self::events).
#[must_use = "nothing is sent until the task is awaited"]
pub struct Task<'a>(Run<'a>);

impl<'a> Task<'a> {
    pub(super) fn new(agent: &'a Agent, chat: &'a mut Chat, input: Vec<Message>) -> Self {
        Self(Run::new(agent, chat, input))
    }

    /// Calls `save` after every reply and every tool result, and waits for it.
    ///
    /// If it fails the task stops, since what is not saved could be done twice. Its future can't
    /// borrow the chat: use [`Chat::save`], or serialize before the `async` block.
    pub fn with_save<F, E>(mut self, mut save: impl FnMut(&Chat) -> F + Send + 'a) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'a,
        E: Into<BoxError> + 'a,
    {
        self.0.save = Some(Box::new(move |chat| save(chat).map_err(Into::into).boxed()));
        self
    }

    /// A handle that cancels or steers the task while it runs.
    pub fn control(&self) -> Control {
        self.0.control.clone()
    }

    /// Runs the task as a stream.
    ///
    /// An awaited task retries a reply that is cut midway. A stream can't take back text that it
    /// has shown, so it fails instead, and the chat can go on from there.
    pub fn events(mut self) -> Events<'a> {
        let (sender, mut receiver) = mpsc::channel(1);
        self.0.events = Some(sender.clone());
        let running = async move {
            let last = self.await.map(|outcome| Event::Done(Box::new(outcome)));
            // The receiver lives as long as this future does.
            let _ = sender.send(last).await;
            None
        };
        let events = stream::poll_fn(move |cx| receiver.poll_recv(cx));
        let silent = running.into_stream().filter_map(std::future::ready);
        Events(stream::select(events, silent).boxed())
    }
}

impl<'a> IntoFuture for Task<'a> {
    type Output = Result<Outcome, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.0.finish().boxed()
    }
}

impl fmt::Debug for Task<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}
