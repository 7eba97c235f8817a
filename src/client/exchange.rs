//! One request, through as many attempts as it takes.

use std::{collections::VecDeque, mem, pin::Pin, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, stream};
use tokio::time::{Sleep, sleep};

use super::{Client, Error, Event, Usage, attempt::Attempt, draft::Shown, retry::Schedule};
use crate::second_try::TryRecord;

/// How a reply is asked for, and how much of it the caller sees before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// Not streamed.
    Whole,
    /// Streamed, with every piece handed on.
    Streamed,
    /// Streamed, but only retries, whole calls and the reply are handed on, so that a cut stream
    /// can still be retried.
    Gathered,
}

pub(super) struct Exchange {
    client: Client,
    request: http::Request<Bytes>,
    shown: Shown,
    schedule: Schedule,
    state: State,
    /// Read, and not yet handed on. They go before the state's own outcome.
    events: VecDeque<Event>,
    /// Whether the caller has seen reasoning or text, which a retry can't take back.
    /// The pieces of a call don't count, since nothing may be done with them.
    has_delivered: bool,
    retries: usize,
    /// What the failed attempts cost.
    wasted: Usage,
    /// The second tries of the current attempt.
    tries: TryRecord,
}

enum State {
    /// The next attempt is still to start.
    Unsent,
    Reading(Box<Attempt>),
    /// The delay before a retry. It runs while the caller handles the event.
    Waiting(Pin<Box<Sleep>>),
    /// No attempt is left, and the caller has not been told.
    Failed(Error),
    Over,
}

impl Exchange {
    pub(super) fn new(client: Client, request: http::Request<Bytes>, shown: Shown) -> Self {
        Self {
            schedule: client.retry.schedule(),
            client,
            request,
            shown,
            state: State::Unsent,
            events: VecDeque::new(),
            has_delivered: false,
            retries: 0,
            wasted: Usage::default(),
            tries: TryRecord::default(),
        }
    }

    pub(super) fn into_stream(self) -> impl Stream<Item = Result<Event, Error>> + Send {
        // Boxed, because the state moves in and out of the stream for every event.
        stream::unfold(Box::new(self), |mut exchange| async {
            let item = exchange.next().await?;
            Some((item, exchange))
        })
    }

    async fn next(&mut self) -> Option<Result<Event, Error>> {
        loop {
            if let Some(event) = self.events.pop_front() {
                self.has_delivered |= matches!(event, Event::Reasoning(_) | Event::Text(_));
                return Some(Ok(event));
            }
            let step = match mem::replace(&mut self.state, State::Over) {
                State::Unsent => Box::pin(self.start()).await,
                State::Reading(attempt) => Box::pin(self.read(attempt)).await,
                State::Waiting(delay) => {
                    delay.await;
                    Ok(State::Unsent)
                }
                State::Failed(error) => return Some(Err(error)),
                State::Over => return None,
            };
            self.state = step.unwrap_or_else(|error| self.recover(error));
        }
    }

    async fn start(&mut self) -> Result<State, Error> {
        let (request, tries) = (self.request.clone(), self.tries.clone());
        let attempt = Attempt::start(&self.client, request, self.shown, tries).await?;
        Ok(State::Reading(Box::new(attempt)))
    }

    async fn read(&mut self, mut attempt: Box<Attempt>) -> Result<State, Error> {
        let Some(reply) = attempt.read(&mut self.events).await? else {
            return Ok(State::Reading(attempt));
        };
        self.events
            .extend(reply.tool_calls().iter().cloned().map(Event::ToolCall));
        let tries = self.tries.lock();
        let reply = reply.after_tries(self.wasted + tries.wasted, tries.decision.clone());
        self.events.push_back(Event::Done(Box::new(reply)));
        Ok(State::Over)
    }

    /// Plans another attempt, unless the caller has already seen some of this one's prose, or it
    /// has had second tries, which retries must not multiply.
    fn recover(&mut self, error: Error) -> State {
        let tries = mem::take(&mut *self.tries.lock());
        self.wasted += error.billed() + tries.wasted;
        let error = error
            .with_billed(self.wasted)
            .for_caller(&self.client.endpoint);
        if self.has_delivered || tries.discarded > 0 {
            return State::Failed(error);
        }
        let Some(delay) = self.schedule.delay_after(&error) else {
            return State::Failed(error);
        };
        tracing::warn!(kind = ?error.kind(), status = error.status(), ?delay, "retrying");
        self.events.clear();
        self.retries += 1;
        self.events.push_back(Event::Retry {
            number: self.retries,
            delay,
            error: Arc::new(error),
        });
        State::Waiting(Box::pin(sleep(delay)))
    }
}
