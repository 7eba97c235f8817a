//! A task that has not begun, and the two ways to run it.

use std::{borrow::Cow, fmt, sync::Arc};

use futures_util::{FutureExt, StreamExt, TryFutureExt, future::BoxFuture, stream};
use tokio::sync::mpsc;
use tower::BoxError;

use super::{
    Agent, Control, Error, Event, Events, Outcome, event::Audience, held_chat::HeldChat, run::Run,
};
use crate::{
    client::{Chat, Message, Prices},
    tools::Approval,
};

/// One task on one chat. Await it for its outcome, or read its [`events`](Self::events).
///
/// Dropping it stops it at once, and [`Agent::resume`] goes on from there.
#[must_use = "nothing is sent until the task is awaited"]
pub struct Task<'a>(Run<'a>);

impl<'a> Task<'a> {
    pub(super) fn new(agent: Cow<'a, Agent>, chat: HeldChat<'a>, input: Option<Message>) -> Self {
        Self(Run::new(agent, chat, input))
    }

    /// Calls `save` before a message is sent, and after every reply and every tool result, and waits
    /// for it. Several hooks run in the order that they were added.
    ///
    /// If it fails the task stops, since what is not saved could be done twice. Its future can't
    /// borrow the chat: use [`Chat::save`], or serialize before the `async` block.
    pub fn with_save<F, E>(mut self, mut save: impl FnMut(&Chat) -> F + Send + 'a) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'a,
        E: Into<BoxError> + 'a,
    {
        self.0
            .saves
            .push(Box::new(move |chat| save(chat).map_err(Into::into).boxed()));
        self
    }

    /// A value for the tools and the review to read from their [`CallContext`](super::CallContext), such
    /// as who is asking. It is not saved.
    pub fn with_value(mut self, value: impl Send + Sync + 'static) -> Self {
        self.0.value = Some(Arc::new(value));
        self
    }

    /// Decides the chat's [waiting call](Chat::waiting_call), in the review's place.
    ///
    /// The decision is saved before the call runs, so the call runs at most once. The task fails and
    /// changes nothing if no call with this id waits, as after a second click, or if the chat has been
    /// stored and the task has no [hook](Self::with_save) to store the decision.
    pub fn with_approval(mut self, call_id: impl Into<String>, approval: Approval) -> Self {
        self.0.decision = Some((call_id.into(), approval));
        self
    }

    /// Ends the task as [`Budget`](super::End::Budget) once its requests have had this many tokens, in
    /// and out, retries and second tries included.
    ///
    /// The request that crosses the limit is finished, and its calls run. No other follows. What the
    /// provider does not report, as for a stream that is cut, is estimated from its size.
    pub fn with_token_budget(mut self, tokens: u64) -> Self {
        self.0.budget.tokens = Some(tokens);
        self
    }

    /// The same limit as [`with_token_budget`](Self::with_token_budget), in dollars.
    pub fn with_cost_budget(mut self, dollars: f64, prices: Prices) -> Self {
        self.0.budget.dollars = Some((dollars, prices));
        self
    }

    /// Lets the [`events`](Self::events) retry a reply that is cut midway. [`Event::Retracted`] then
    /// tells you to take back what you have shown of it.
    pub fn with_retractions(mut self) -> Self {
        self.0.may_retract = true;
        self
    }

    /// A handle that cancels or steers the task while it runs.
    pub fn control(&self) -> Control {
        self.0.control.clone()
    }

    /// Runs the task as a stream.
    ///
    /// An awaited task retries a reply that is cut midway. A stream that has shown some of it fails
    /// instead, unless it [may take that back](Self::with_retractions).
    pub fn events(mut self) -> Events<'a> {
        let (sender, mut receiver) = mpsc::channel(1);
        self.0.audience = Audience(Some(sender.clone()));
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
