//! One request, through as many attempts as it takes.

use std::collections::VecDeque;

use bytes::Bytes;
use futures_util::{Stream, stream};

use super::{Client, Error, Event, attempt::Attempt, retry::Schedule};

pub(super) struct Exchange {
    client: Client,
    request: http::Request<Bytes>,
    /// Whether reasoning and text go to the caller as they come.
    is_streamed: bool,
    schedule: Schedule,
    attempt: Option<Attempt>,
    events: VecDeque<Event>,
    has_delivered: bool,
    /// Set once nothing more will be read: to the error, if it is still to be handed on.
    ending: Option<Option<Error>>,
}

impl Exchange {
    pub(super) fn new(client: Client, request: http::Request<Bytes>, is_streamed: bool) -> Self {
        Self {
            schedule: client.retry.schedule(),
            client,
            request,
            is_streamed,
            attempt: None,
            events: VecDeque::new(),
            has_delivered: false,
            ending: None,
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
            if let Some(ending) = &mut self.ending {
                return ending.take().map(Err);
            }
            Box::pin(self.advance()).await;
        }
    }

    async fn advance(&mut self) {
        let Err(error) = self.read().await else {
            return;
        };
        self.attempt = None;
        let error = error.for_caller(&self.client.endpoint);
        match self
            .schedule
            .delay_after(&error)
            .filter(|_| !self.has_delivered)
        {
            Some(delay) => {
                tracing::warn!(kind = ?error.kind(), status = error.status(), ?delay, "retrying");
                self.events.clear();
                tokio::time::sleep(delay).await;
            }
            None => self.ending = Some(Some(error)),
        }
    }

    async fn read(&mut self) -> Result<(), Error> {
        let attempt = match &mut self.attempt {
            Some(attempt) => attempt,
            none => none.insert(Attempt::start(&self.client, self.request.clone()).await?),
        };
        let reply = attempt.read(&mut self.events).await;
        if !self.is_streamed {
            self.events.clear();
        }
        if let Some(reply) = reply? {
            self.events
                .extend(reply.tool_calls().iter().cloned().map(Event::ToolCall));
            self.events.push_back(Event::Done(Box::new(reply)));
            self.attempt = None;
            self.ending = Some(None);
        }
        Ok(())
    }
}
