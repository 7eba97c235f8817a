//! One request of the caller's, through as many tries as it takes.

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

use super::{delivery::Delivery, record::TryRecord};
use crate::{
    layer::{
        Mimic,
        tap::Tapped,
        watch::{AwaitedReply, Terms, Watched},
    },
    policy::Try,
    wire::{
        Format,
        reply::{ApiError, Failure, Outlet, SecondTryCause, TryEnd},
    },
};

/// With one first reply that is redone, a request makes at most four in all.
const MAX_AFTER_DEAD_REPLIES: usize = 2;
/// How much of an error's body is read for its message.
const MAX_ERROR_BODY: usize = 64 << 10;

type Polled<B> = Option<Result<Frame<Bytes>, <B as Body>::Error>>;

/// What it takes to send a request again.
pub(in crate::layer) struct Resend<S> {
    service: Mimic<S>,
    /// As the caller wrote it.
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

    /// Plans the try after a discarded reply, or says why there is none.
    fn plan(&mut self, cause: SecondTryCause) -> Result<(), Failure> {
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
        Err(Failure::dead_reply(format!(
            "dsh-mimic: the model gave a dead reply three times. The last had {}.",
            cause.explanation()
        )))
    }
}

pub(in crate::layer) struct Tries<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
    step: Step<S::Future, B>,
    /// Dropped as soon as no try can follow, since it holds the request's body.
    resend: Option<Resend<S>>,
    /// The latest try's, until the caller has it.
    head: http::Response<()>,
    /// What was read while the head waited.
    first: Option<Polled<B>>,
    record: TryRecord,
}

enum Step<F, B: Body<Data = Bytes>> {
    /// Waits for the frames of a try's reply.
    Reading(Box<Tapped<Pin<Box<Watched<B>>>, Delivery>>),
    /// Waits for the inner service to be ready for the next try.
    AwaitingService(Outlet),
    /// Waits for the head of a second try's response.
    Sending {
        outlet: Outlet,
        /// The mutex is never locked. It keeps the body `Sync` where the future is not.
        future: Mutex<Pin<Box<F>>>,
        awaited: AwaitedReply,
    },
    /// Waits for the body of a second try that was refused, to pass on its message.
    ReadingError {
        outlet: Outlet,
        body: Pin<Box<Watched<B>>>,
        bytes: Vec<u8>,
    },
    /// Hands on the frames of a second try's reply that is compressed, and so can't be read.
    Passing(Pin<Box<Watched<B>>>),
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
        terms: Terms,
    ) -> Self {
        let (head, body) = response.into_parts();
        let (outlet, record) = (Outlet::new(terms.format), resend.record());
        Self {
            step: Step::reading(body, Delivery::new(terms, outlet, record.clone())),
            resend: Some(resend),
            head: http::Response::from_parts(head, ()),
            first: None,
            record,
        }
    }

    /// A compressed reply can't be shown to only look, so it is redone unread.
    pub(in crate::layer) fn after_unread_reply(mut resend: Resend<S>, format: Format) -> Self {
        resend.next_try = Try {
            cause: Some(SecondTryCause::FirstChange),
            is_redo: true,
        };
        let record = resend.record();
        record.lock().count_discarded();
        Self {
            step: Step::AwaitingService(Outlet::new(format)),
            resend: Some(resend),
            head: http::Response::default(),
            first: None,
            record,
        }
    }

    /// Waits until there is something for the caller, and gives the head to go before it.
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
            let stepped = match &mut self.step {
                Step::Reading(reply) => {
                    let polled = ready!(Pin::new(&mut **reply).poll_frame(cx));
                    let screen = &reply.tap().screen;
                    if screen.is_accepted() {
                        self.resend = None;
                    }
                    let has_data = matches!(&polled, Some(Ok(frame)) if frame.is_data());
                    match screen.end() {
                        Some(end) if !has_data => {
                            let end = end.clone();
                            Poll::Ready(self.end_try(end))
                        }
                        _ => return Poll::Ready(polled),
                    }
                }
                Step::AwaitingService(_) => self.poll_send(cx),
                Step::Sending {
                    future, awaited, ..
                } => {
                    let future = future.get_mut().unwrap_or_else(PoisonError::into_inner);
                    let polled = future.as_mut().poll(cx).map_err(unreached);
                    let received = polled.map_ok(|response| awaited.receive(response));
                    received.map(|received| {
                        let (response, terms) = received?;
                        self.receive(response, terms)
                    })
                }
                Step::ReadingError { body, bytes, .. } => poll_error_body(body.as_mut(), bytes, cx)
                    .map(|said| Err(refused(self.head.status(), &said))),
                Step::Passing(body) => return body.as_mut().poll_frame(cx),
                Step::Over => return Poll::Ready(None),
            };
            let data = match stepped {
                Poll::Ready(Ok(())) => continue,
                Poll::Ready(Err(failure)) => self.fail(&failure),
                Poll::Pending => ready!(self.poll_keep_alive()),
            };
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
    }

    fn end_try(&mut self, end: TryEnd) -> Result<(), Failure> {
        if let Step::Reading(reply) = &self.step {
            let mut record = self.record.lock();
            let usage = reply.tap().screen.usage();
            record.wasted += usage;
            record.budget.add(usage);
            let written = reply.tap().screen.prose_size();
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

    fn plan_after(&mut self, cause: SecondTryCause) -> Result<(), Failure> {
        self.record.lock().count_discarded();
        tracing::debug!(%cause, "the reply is discarded");
        self.step.advance(Step::AwaitingService);
        if !self.record.lock().budget.has_room() {
            let message =
                "dsh-mimic: the reply was discarded, and the budget allows no second try.";
            return Err(Failure::dead_reply(message.into()));
        }
        match &mut self.resend {
            Some(resend) => resend.plan(cause),
            None => Err(Failure::dead_reply(format!(
                "dsh-mimic: the model gave a dead reply, which had {}.",
                cause.explanation()
            ))),
        }
    }

    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        let Some(resend) = &mut self.resend else {
            self.step = Step::Over;
            return Poll::Ready(Ok(()));
        };
        let Mimic { inner, layer } = &mut resend.service;
        ready!(inner.poll_ready(cx)).map_err(unreached)?;
        let mut request = resend.request.clone();
        let awaited = layer.prepare(&mut request, resend.next_try);
        self.record.lock().decision = Some(awaited.decision.clone());
        self.record.lock().is_counted = false;
        let future = Mutex::new(Box::pin(inner.call(request)));
        self.step.advance(|outlet| Step::Sending {
            outlet,
            future,
            awaited,
        });
        Poll::Ready(Ok(()))
    }

    fn receive(
        &mut self,
        response: http::Response<Watched<B>>,
        terms: Option<Terms>,
    ) -> Result<(), Failure> {
        let is_bootstrap = matches!(&self.step, Step::Sending { awaited, .. } if awaited.must_be_judged().is_some());
        let (head, body) = response.into_parts();
        self.head = http::Response::from_parts(head, ());
        match terms {
            Some(terms) => {
                let record = self.record.clone();
                let deliver = |outlet| Step::reading(body, Delivery::new(terms, outlet, record));
                self.step.advance(deliver);
            }
            None if self.head.status().is_success() => {
                if is_bootstrap {
                    return self.plan_after(SecondTryCause::FirstChange);
                }
                if matches!(&self.step, Step::Sending { outlet, .. } if outlet.has_begun()) {
                    let cause = "its reply is compressed";
                    return Err(Failure::of_second_try(StatusCode::BAD_GATEWAY, cause));
                }
                self.resend = None;
                self.step = Step::Passing(Box::pin(body));
            }
            None => {
                let body = Box::pin(body);
                self.step.advance(|outlet| Step::ReadingError {
                    outlet,
                    body,
                    bytes: Vec::new(),
                });
            }
        }
        Ok(())
    }

    fn poll_keep_alive(&mut self) -> Poll<Bytes> {
        let (Step::AwaitingService(outlet) | Step::Sending { outlet, .. }) = &mut self.step else {
            return Poll::Pending;
        };
        outlet
            .keep_alive(Instant::now())
            .map_or(Poll::Pending, Poll::Ready)
    }

    /// Ends the reply in an error. Its head counts only if the caller has none yet.
    fn fail(&mut self, failure: &Failure) -> Bytes {
        tracing::warn!(target: "dsh_mimic::reply", "{}", failure.message);
        self.resend = None;
        *self.head.status_mut() = failure.status;
        let headers = self.head.headers_mut();
        headers.remove(header::CONTENT_ENCODING);
        let json = HeaderValue::from_static("application/json");
        headers.insert(header::CONTENT_TYPE, json);
        let outlet = self.step.take_outlet();
        outlet
            .map(|mut outlet| outlet.fail(failure))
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
    /// Reads ahead while a bootstrap reply may be discarded or a try is on its way, and then gives
    /// up the service.
    pub(in crate::layer) async fn detach<T>(mut self) -> Result<Tries<T, B>, B::Error>
    where
        T: Service<http::Request<Bytes>>,
    {
        /// A stream that never comes to a verdict must not fill the memory.
        const MAX_HELD: usize = 256 << 20;

        let mut held = Vec::new();
        let step = loop {
            match self.step {
                Step::Reading(reply)
                    if !reply.tap().is_open_bootstrap() || held.len() > MAX_HELD =>
                {
                    break Step::Reading(reply);
                }
                Step::Passing(body) => break Step::Passing(body),
                Step::Over => break Step::Over,
                _ => {}
            }
            match std::future::poll_fn(|cx| self.poll_frame(cx)).await {
                Some(frame) => held.extend(frame?.into_data().unwrap_or_default()),
                None => break Step::Over,
            }
        };
        if !held.is_empty() {
            self.first = Some(Some(Ok(Frame::data(held.into()))));
        }
        Ok(Tries {
            step,
            resend: None,
            head: self.head,
            first: self.first,
            record: self.record,
        })
    }
}

impl<F, B: Body<Data = Bytes>> Step<F, B> {
    fn reading(body: Watched<B>, delivery: Delivery) -> Self {
        Self::Reading(Box::new(Tapped::new(Box::pin(body), delivery)))
    }

    /// Drops this step, and with it its request or reply.
    fn take_outlet(&mut self) -> Option<Outlet> {
        match mem::replace(self, Self::Over) {
            Self::Reading(reply) => Some(reply.into_tap().outlet),
            Self::AwaitingService(outlet)
            | Self::Sending { outlet, .. }
            | Self::ReadingError { outlet, .. } => Some(outlet),
            Self::Passing(_) | Self::Over => None,
        }
    }

    fn advance(&mut self, next: impl FnOnce(Outlet) -> Self) {
        *self = self.take_outlet().map_or(Self::Over, next);
    }
}

/// What an error's body says, as far as it comes.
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

fn refused(status: StatusCode, said: &ApiError) -> Failure {
    Failure::of_second_try(status, &format!("{status}: {}", said.message))
}

/// Only the root cause is told, since the errors around it may quote a URL with a key in it.
fn unreached(error: impl Into<Box<dyn Error + Send + Sync>>) -> Failure {
    let error = error.into();
    let causes = successors(Some(&*error as &dyn Error), |&error| error.source());
    let root = causes.last().map(ToString::to_string).unwrap_or_default();
    Failure::of_second_try(StatusCode::BAD_GATEWAY, &root)
}
