//! One request, through as many attempts as it takes.

use std::{collections::VecDeque, mem};

use bytes::Bytes;
use futures_util::{Stream, stream};

use super::{Client, Error, Event, attempt::Attempt, retry::Schedule};

pub(super) struct Exchange {
    client: Client,
    request: http::Request<Bytes>,
    /// Whether reasoning and text go to the caller as they come.
    is_streamed: bool,
    schedule: Schedule,
    state: State,
    /// Read, and not yet handed on. They go before the state's own outcome.
    events: VecDeque<Event>,
    has_delivered: bool,
}

enum State {
    /// The next attempt is still to start.
    Unsent,
    Reading(Box<Attempt>),
    /// No attempt is left, and the caller has not been told.
    Failed(Error),
    Over,
}

impl Exchange {
    pub(super) fn new(client: Client, request: http::Request<Bytes>, is_streamed: bool) -> Self {
        Self {
            schedule: client.retry.schedule(),
            client,
            request,
            is_streamed,
            state: State::Unsent,
            events: VecDeque::new(),
            has_delivered: false,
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
                self.has_delivered = true;
                return Some(Ok(event));
            }
            let step = match mem::replace(&mut self.state, State::Over) {
                State::Unsent => Box::pin(self.start()).await,
                State::Reading(attempt) => Box::pin(self.read(attempt)).await,
                State::Failed(error) => return Some(Err(error)),
                State::Over => return None,
            };
            self.state = match step {
                Ok(state) => state,
                Err(error) => Box::pin(self.recover(error)).await,
            };
        }
    }

    async fn start(&mut self) -> Result<State, Error> {
        let attempt = Attempt::start(&self.client, self.request.clone()).await?;
        Ok(State::Reading(Box::new(attempt)))
    }

    async fn read(&mut self, mut attempt: Box<Attempt>) -> Result<State, Error> {
        let reply = attempt.read(&mut self.events).await;
        if !self.is_streamed {
            self.events.clear();
        }
        let Some(reply) = reply? else {
            return Ok(State::Reading(attempt));
        };
        self.events
            .extend(reply.tool_calls().iter().cloned().map(Event::ToolCall));
        self.events.push_back(Event::Done(Box::new(reply)));
        Ok(State::Over)
    }

    /// Waits for another attempt, unless the caller has already seen a part of this one.
    async fn recover(&mut self, error: Error) -> State {
        let error = error.for_caller(&self.client.endpoint);
        if self.has_delivered {
            return State::Failed(error);
        }
        let Some(delay) = self.schedule.delay_after(&error) else {
            return State::Failed(error);
        };
        tracing::warn!(kind = ?error.kind(), status = error.status(), ?delay, "retrying");
        self.events.clear();
        tokio::time::sleep(delay).await;
        State::Unsent
    }
}
