//! The state machine that takes one request through all of its tries.
//!
//! A try that is accepted stays in `Reading` to its end. After one that is discarded, the states
//! run `AwaitingService`, `Sending`, and `Reading` again. A second try with an HTTP error goes to
//! `ReadingError`, and a compressed one to `Passing`. Every failure leads to `Over`.

use std::{
    error::Error,
    iter::successors,
    mem,
    pin::Pin,
    sync::{Mutex, PoisonError},
    task::{Context, Poll, ready},
    time::Instant,
};

use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use http_body::{Body, Frame};
use tower_service::Service;

use super::{delivery::TryDelivery, record::TryRecord};
use crate::{
    layer::{
        Mimic,
        tap::{Polled, Tapped},
        watch::{AwaitedReply, RetryPlan, Watched},
    },
    policy::Try,
    wire::{
        Format,
        reply::{ApiError, JoinedReply, ReplyFailure, SecondTryCause, TryEnd},
    },
};

/// How often a dead reply is retried. With the first try and one redo, that is at most four tries.
const MAX_AFTER_DEAD_REPLIES: usize = 2;
/// How much of an error's body is read for its message.
const MAX_ERROR_BODY: usize = 64 << 10;

/// What it takes to send a request again.
pub(in crate::layer) struct Resend<S> {
    service: Mimic<S>,
    /// The request as the caller wrote it. Each try is prepared from a copy.
    request: http::Request<Bytes>,
    next_try: Try,
    dead_replies: usize,
}

impl<S> Resend<S> {
    pub(in crate::layer) fn new(service: Mimic<S>, request: http::Request<Bytes>) -> Self {
        Self {
            service,
            request,
            next_try: Try::default(),
            dead_replies: 0,
        }
    }

    fn record(&self) -> TryRecord {
        self.request.extensions().get().cloned().unwrap_or_default()
    }

    /// Sets up the try after a discarded reply. Fails once there have been too many dead replies.
    fn plan(&mut self, cause: SecondTryCause) -> Result<(), ReplyFailure> {
        self.next_try.cause = Some(cause);
        if cause.needs_rules() {
            self.next_try.is_redo = true;
            return Ok(());
        }
        self.dead_replies += 1;
        if self.dead_replies <= MAX_AFTER_DEAD_REPLIES {
            return Ok(());
        }
        // Keep digits out of this message: some agents read them as an HTTP status and retry.
        Err(ReplyFailure::dead_reply(format!(
            "dsh-mimic: the model gave a dead reply three times. The last had {}.",
            cause.explanation()
        )))
    }
}

/// Drives a request's tries, and yields their output as the frames of one reply.
pub(in crate::layer) struct Tries<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
    state: TryState<S::Future, B>,
    /// Dropped as soon as no try can follow, since it holds the request's body.
    resend: Option<Resend<S>>,
    /// The status and headers of the latest try, until `poll_head` hands them to the caller.
    head: http::Response<()>,
    /// The first frame for the caller. `poll_head` reads it ahead, and `poll_frame` returns it.
    first: Option<Polled<B>>,
    record: TryRecord,
}

enum TryState<F, B: Body<Data = Bytes>> {
    /// Waits for the frames of a try's reply.
    Reading(Box<Tapped<Pin<Box<Watched<B>>>, TryDelivery>>),
    /// Waits for the inner service to be ready for the next try.
    AwaitingService(JoinedReply),
    /// Waits for the head of a second try's response.
    Sending {
        joined_reply: JoinedReply,
        /// The mutex is never locked. It keeps the body `Sync` where the future is not.
        future: Mutex<Pin<Box<F>>>,
        awaited: AwaitedReply,
    },
    /// Waits for the body of a second try that got an HTTP error, to pass on its message.
    ReadingError {
        joined_reply: JoinedReply,
        body: Pin<Box<Watched<B>>>,
        bytes: Vec<u8>,
    },
    /// Hands on the frames of a second try's reply that is compressed, and so can't be read.
    Passing(Pin<Box<Watched<B>>>),
    /// The reply has ended, and nothing more is sent or read.
    Over,
}

impl<S, B> Tries<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    pub(in crate::layer) fn new(
        resend: Resend<S>,
        response: http::Response<Watched<B>>,
        retry_plan: RetryPlan,
    ) -> Self {
        let (head, body) = response.into_parts();
        let (joined_reply, record) = (JoinedReply::new(retry_plan.format), resend.record());
        Self {
            state: TryState::reading(
                body,
                TryDelivery::new(retry_plan, joined_reply, record.clone()),
            ),
            resend: Some(resend),
            head: http::Response::from_parts(head, ()),
            first: None,
            record,
        }
    }

    /// Starts with a redo. A compressed bootstrap reply can't be checked for calls that do more
    /// than look, so it is discarded unread.
    pub(in crate::layer) fn after_unread_reply(mut resend: Resend<S>, format: Format) -> Self {
        resend.next_try = Try {
            cause: Some(SecondTryCause::FirstChange),
            is_redo: true,
        };
        let record = resend.record();
        record.lock().count_discarded();
        Self {
            state: TryState::AwaitingService(JoinedReply::new(format)),
            resend: Some(resend),
            head: http::Response::default(),
            first: None,
            record,
        }
    }

    /// Waits until the first frame for the caller is ready, and returns the status and headers.
    pub(in crate::layer) fn poll_head(&mut self, cx: &mut Context<'_>) -> Poll<http::Response<()>> {
        self.first = Some(ready!(self.poll_next(cx)));
        self.head.headers_mut().remove(header::CONTENT_LENGTH);
        Poll::Ready(mem::take(&mut self.head))
    }

    pub(in crate::layer) fn poll_frame(&mut self, cx: &mut Context<'_>) -> Poll<Polled<B>> {
        match self.first.take() {
            Some(polled) => Poll::Ready(polled),
            None => self.poll_next(cx),
        }
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Polled<B>> {
        loop {
            let stepped = match &mut self.state {
                TryState::Reading(reply) => {
                    let polled = ready!(Pin::new(&mut **reply).poll_frame(cx));
                    let filter = &reply.tap().filter;
                    if filter.is_accepted() {
                        self.resend = None;
                    }
                    let has_data = matches!(&polled, Some(Ok(frame)) if frame.is_data());
                    match filter.end() {
                        Some(end) if !has_data => {
                            let end = end.clone();
                            Poll::Ready(self.end_try(end))
                        }
                        _ => return Poll::Ready(polled),
                    }
                }
                TryState::AwaitingService(_) => self.poll_send(cx),
                TryState::Sending {
                    future, awaited, ..
                } => {
                    let future = future.get_mut().unwrap_or_else(PoisonError::into_inner);
                    let polled = future.as_mut().poll(cx).map_err(transport_failure);
                    let received = polled.map_ok(|response| awaited.receive(response));
                    received.map(|received| {
                        let (response, retry_plan) = received?;
                        self.receive(response, retry_plan)
                    })
                }
                TryState::ReadingError { body, bytes, .. } => {
                    poll_error_body(body.as_mut(), bytes, cx)
                        .map(|error| Err(http_failure(self.head.status(), &error)))
                }
                TryState::Passing(body) => return body.as_mut().poll_frame(cx),
                TryState::Over => return Poll::Ready(None),
            };
            let data = match stepped {
                Poll::Ready(Ok(())) => continue,
                Poll::Ready(Err(failure)) => self.fail(&failure),
                Poll::Pending => ready!(self.poll_keep_alive()),
            };
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
    }

    /// Counts the cost of a try that was not accepted, and plans the next one or fails.
    fn end_try(&mut self, end: TryEnd) -> Result<(), ReplyFailure> {
        if let TryState::Reading(reply) = &self.state {
            let mut record = self.record.lock();
            let usage = reply.tap().filter.usage();
            record.wasted += usage;
            record.budget.add(usage);
            let written = reply.tap().filter.prose_size();
            record
                .budget
                .add_unreported(usage, &record.request, written);
            record.is_counted = true;
        }
        match end {
            TryEnd::Discarded(cause) => self.plan_after(cause),
            TryEnd::Failed(failure) => Err(failure),
        }
    }

    fn plan_after(&mut self, cause: SecondTryCause) -> Result<(), ReplyFailure> {
        self.record.lock().count_discarded();
        tracing::debug!(%cause, "the reply is discarded");
        self.state.advance(TryState::AwaitingService);
        if !self.record.lock().budget.has_room() {
            let message =
                "dsh-mimic: the reply was discarded, and the budget allows no second try.";
            return Err(ReplyFailure::dead_reply(message.into()));
        }
        match &mut self.resend {
            Some(resend) => resend.plan(cause),
            None => Err(ReplyFailure::dead_reply(format!(
                "dsh-mimic: the model gave a dead reply, which had {}.",
                cause.explanation()
            ))),
        }
    }

    /// Prepares and sends the next try, once the inner service is ready.
    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), ReplyFailure>> {
        let Some(resend) = &mut self.resend else {
            self.state = TryState::Over;
            return Poll::Ready(Ok(()));
        };
        let Mimic { inner, layer } = &mut resend.service;
        ready!(inner.poll_ready(cx)).map_err(transport_failure)?;
        let mut request = resend.request.clone();
        let awaited = layer.prepare(&mut request, resend.next_try);
        self.record.lock().decision = Some(awaited.decision.clone());
        self.record.lock().is_counted = false;
        let future = Mutex::new(Box::pin(inner.call(request)));
        self.state.advance(|joined_reply| TryState::Sending {
            joined_reply,
            future,
            awaited,
        });
        Poll::Ready(Ok(()))
    }

    /// Picks the next state from the head of a second try's response.
    fn receive(
        &mut self,
        response: http::Response<Watched<B>>,
        retry_plan: Option<RetryPlan>,
    ) -> Result<(), ReplyFailure> {
        let is_bootstrap = matches!(&self.state, TryState::Sending { awaited, .. } if awaited.guarded_format().is_some());
        let (head, body) = response.into_parts();
        self.head = http::Response::from_parts(head, ());
        match retry_plan {
            Some(retry_plan) => {
                let record = self.record.clone();
                let deliver = |joined_reply| {
                    TryState::reading(body, TryDelivery::new(retry_plan, joined_reply, record))
                };
                self.state.advance(deliver);
            }
            None if self.head.status().is_success() => {
                if is_bootstrap {
                    return self.plan_after(SecondTryCause::FirstChange);
                }
                if matches!(&self.state, TryState::Sending { joined_reply, .. } if joined_reply.has_begun())
                {
                    let cause = "its reply is compressed";
                    return Err(ReplyFailure::of_second_try(StatusCode::BAD_GATEWAY, cause));
                }
                self.resend = None;
                self.state = TryState::Passing(Box::pin(body));
            }
            None => {
                let body = Box::pin(body);
                self.state.advance(|joined_reply| TryState::ReadingError {
                    joined_reply,
                    body,
                    bytes: Vec::new(),
                });
            }
        }
        Ok(())
    }

    fn poll_keep_alive(&mut self) -> Poll<Bytes> {
        let (TryState::AwaitingService(joined_reply) | TryState::Sending { joined_reply, .. }) =
            &mut self.state
        else {
            return Poll::Pending;
        };
        joined_reply
            .keep_alive(Instant::now())
            .map_or(Poll::Pending, Poll::Ready)
    }

    /// Ends the reply in an error, and returns its last bytes. The new status and headers reach the
    /// caller only if `poll_head` has not returned yet.
    fn fail(&mut self, failure: &ReplyFailure) -> Bytes {
        tracing::warn!(target: "dsh_mimic::reply", "{}", failure.message);
        self.resend = None;
        *self.head.status_mut() = failure.status;
        let headers = self.head.headers_mut();
        headers.remove(header::CONTENT_ENCODING);
        let json = HeaderValue::from_static("application/json");
        headers.insert(header::CONTENT_TYPE, json);
        let joined_reply = self.state.take_joined_reply();
        joined_reply
            .map(|mut joined_reply| joined_reply.fail(failure))
            .unwrap_or_default()
    }
}

#[cfg(feature = "reqwest-middleware")]
impl<S, B> Tries<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    /// Buffers the reply while a bootstrap reply may still be discarded or a try is in flight, and
    /// then drops the service.
    pub(in crate::layer) async fn detach<T>(mut self) -> Result<Tries<T, B>, B::Error>
    where
        T: Service<http::Request<Bytes>>,
    {
        /// Limits the buffer, in case a stream never ends.
        const MAX_HELD: usize = 256 << 20;

        let mut held = Vec::new();
        let state = loop {
            match self.state {
                TryState::Reading(reply)
                    if !reply.tap().is_open_bootstrap() || held.len() > MAX_HELD =>
                {
                    break TryState::Reading(reply);
                }
                TryState::Passing(body) => break TryState::Passing(body),
                TryState::Over => break TryState::Over,
                _ => {}
            }
            match std::future::poll_fn(|cx| self.poll_frame(cx)).await {
                Some(frame) => held.extend(frame?.into_data().unwrap_or_default()),
                None => break TryState::Over,
            }
        };
        if !held.is_empty() {
            self.first = Some(Some(Ok(Frame::data(held.into()))));
        }
        Ok(Tries {
            state,
            resend: None,
            head: self.head,
            first: self.first,
            record: self.record,
        })
    }
}

impl<F, B: Body<Data = Bytes>> TryState<F, B> {
    fn reading(body: Watched<B>, delivery: TryDelivery) -> Self {
        Self::Reading(Box::new(Tapped::new(Box::pin(body), delivery)))
    }

    /// Moves to `Over`, which cancels any request in flight, and returns the joined reply.
    fn take_joined_reply(&mut self) -> Option<JoinedReply> {
        match mem::replace(self, Self::Over) {
            Self::Reading(reply) => Some(reply.into_tap().joined_reply),
            Self::AwaitingService(joined_reply)
            | Self::Sending { joined_reply, .. }
            | Self::ReadingError { joined_reply, .. } => Some(joined_reply),
            Self::Passing(_) | Self::Over => None,
        }
    }

    fn advance(&mut self, next: impl FnOnce(JoinedReply) -> Self) {
        *self = self.take_joined_reply().map_or(Self::Over, next);
    }
}

/// Reads an error response's body, up to a limit, and parses what has come.
fn poll_error_body<B: Body<Data = Bytes>>(
    mut body: Pin<&mut B>,
    bytes: &mut Vec<u8>,
    cx: &mut Context<'_>,
) -> Poll<ApiError> {
    while bytes.len() < MAX_ERROR_BODY
        && let Some(Ok(frame)) = ready!(body.as_mut().poll_frame(cx))
    {
        bytes.extend(frame.into_data().unwrap_or_default());
    }
    bytes.truncate(MAX_ERROR_BODY);
    Poll::Ready(ApiError::from_body(&String::from_utf8_lossy(bytes)))
}

fn http_failure(status: StatusCode, error: &ApiError) -> ReplyFailure {
    ReplyFailure::of_second_try(status, &format!("{status}: {}", error.message))
}

/// Reports only the root cause, since the errors that wrap it may quote a URL with a key in it.
fn transport_failure(error: impl Into<Box<dyn Error + Send + Sync>>) -> ReplyFailure {
    let error = error.into();
    let causes = successors(Some(&*error as &dyn Error), |&error| error.source());
    let root = causes.last().map(ToString::to_string).unwrap_or_default();
    ReplyFailure::of_second_try(StatusCode::BAD_GATEWAY, &root)
}
