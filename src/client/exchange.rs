//! One request, through as many attempts as it takes.

use std::{collections::VecDeque, mem, pin::Pin, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, stream};
use tokio::time::{Sleep, sleep};

use super::{
    Client, Delivery, Error, ErrorKind, Event, Handling, Reply, Usage, attempt::Attempt,
    draft::Shown, retry::Schedule,
};
use crate::{layer::second_try::TryRecord, wire::reply::ends_in_call};

pub(super) struct Exchange {
    client: Client,
    request: http::Request<Bytes>,
    shown: Shown,
    handling: Handling,
    schedule: Schedule,
    state: ExchangeState,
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

enum ExchangeState {
    /// The next attempt is still to start.
    Unsent,
    /// An attempt is under way, and its reply is being read.
    Reading(Box<Attempt>),
    /// The delay before a retry. It runs while the caller handles the event.
    Waiting(Pin<Box<Sleep>>),
    /// No attempt is left, and the caller has not been told.
    Failed(Error),
    /// The caller has had the whole reply, or the error.
    Over,
}

impl Exchange {
    pub(super) fn new(
        client: Client,
        request: http::Request<Bytes>,
        shown: Shown,
        handling: Handling,
    ) -> Self {
        Self {
            schedule: client.retry.schedule(),
            client,
            request,
            shown,
            handling,
            state: ExchangeState::Unsent,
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
            let step = match mem::replace(&mut self.state, ExchangeState::Over) {
                ExchangeState::Unsent => Box::pin(self.start()).await,
                ExchangeState::Reading(attempt) => Box::pin(self.read(attempt)).await,
                ExchangeState::Waiting(delay) => {
                    delay.await;
                    Ok(ExchangeState::Unsent)
                }
                ExchangeState::Failed(error) => return Some(Err(error)),
                ExchangeState::Over => return None,
            };
            self.state = step.unwrap_or_else(|error| self.recover(error));
        }
    }

    async fn start(&mut self) -> Result<ExchangeState, Error> {
        self.tries.lock().budget = self.handling.budget.clone();
        let (request, tries) = (self.request.clone(), self.tries.clone());
        tries.lock().request = request.body().clone();
        let attempt = Attempt::start(&self.client, request, self.shown, tries).await;
        if attempt.as_ref().is_err_and(may_have_been_read) {
            self.count_unreported(Usage::default(), 0);
        }
        Ok(ExchangeState::Reading(Box::new(attempt?)))
    }

    fn count_unreported(&self, usage: Usage, output_bytes: usize) {
        if !self.tries.lock().is_counted {
            let budget = &self.handling.budget;
            budget.add_unreported(usage, self.request.body(), output_bytes);
        }
    }

    async fn read(&mut self, mut attempt: Box<Attempt>) -> Result<ExchangeState, Error> {
        let Some(ended) = attempt.read(&mut self.events).await.transpose() else {
            return Ok(ExchangeState::Reading(attempt));
        };
        let usage = ended.as_ref().map_or_else(Error::billed, Reply::usage);
        self.count_unreported(usage, attempt.output_bytes);
        let reply = ended?;
        let is_answer = reply.tool_calls().is_empty();
        if self.handling.refuses_markup && is_answer && ends_in_call(reply.text(), &[]) {
            let message = "the model wrote a call as raw markup, which is never run";
            return Err(Error::new(ErrorKind::EmptyReply, message)
                .with_can_pass(false)
                .with_text(reply.text().into())
                .with_billed(reply.usage()));
        }
        self.handling.budget.add(reply.usage());
        self.events
            .extend(reply.tool_calls().iter().cloned().map(Event::ToolCall));
        let tries = self.tries.lock();
        let reply = reply.after_tries(self.wasted + tries.wasted, tries.decision.clone());
        self.events.push_back(Event::Done(Box::new(reply)));
        Ok(ExchangeState::Over)
    }

    /// Plans another attempt, unless the caller has already seen some of this one's prose for good,
    /// the budget is spent, or it has had second tries, which retries must not multiply.
    fn recover(&mut self, error: Error) -> ExchangeState {
        let tries = mem::take(&mut *self.tries.lock());
        self.handling.budget.add(error.billed());
        self.wasted += error.billed() + tries.wasted;
        let error = error
            .with_billed(self.wasted)
            .for_caller(&self.client.endpoint);
        let is_shown = self.has_delivered && self.handling.delivery != Delivery::Retractable;
        if is_shown || tries.discarded > 0 || !self.handling.budget.has_room() {
            return ExchangeState::Failed(error);
        }
        let Some(delay) = self.schedule.delay_after(&error) else {
            return ExchangeState::Failed(error);
        };
        tracing::warn!(kind = ?error.kind(), status = error.status(), ?delay, "retrying");
        self.events.clear();
        self.retries += 1;
        self.events.push_back(Event::Retry {
            number: self.retries,
            delay,
            error: Arc::new(error),
        });
        ExchangeState::Waiting(Box::pin(sleep(delay)))
    }
}

/// Whether the provider may have worked on a request that got no response.
fn may_have_been_read(error: &Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
    error.status().is_none()
        && matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Transport)
        && !cause.is_some_and(reqwest::Error::is_connect)
}
