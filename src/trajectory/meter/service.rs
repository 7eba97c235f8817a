use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Body;
use pin_project_lite::pin_project;
use tower_service::Service;

use super::{
    Meter,
    reading::{Report, Reporter},
};
use crate::{
    layer::{
        outgoing,
        tap::{self, tapped_body},
    },
    wire::Format,
};

/// The service that a [`Meter`] makes.
#[derive(Clone, Debug)]
pub struct Metered<S> {
    pub(super) inner: S,
    pub(super) meter: Meter,
}

impl<S> Metered<S> {
    /// The service that this one wraps.
    pub fn get_ref(&self) -> &S {
        &self.inner
    }

    /// The service that this one wraps, mutably.
    pub fn get_mut(&mut self) -> &mut S {
        &mut self.inner
    }

    /// Gives up this service for the one that it wraps.
    pub fn into_inner(self) -> S {
        self.inner
    }
}

impl<S, B> Service<http::Request<Bytes>> for Metered<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<MeterBody<B>>;
    type Error = S::Error;
    type Future = MeterFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let format = Format::of(&request);
        if format.is_some() {
            outgoing::ask_uncompressed(&mut request);
        }
        MeterFuture {
            expected: format.map(|format| (format, (self.meter.0)(&request))),
            inner: self.inner.call(request),
        }
    }
}

pin_project! {
    /// The response future of [`Metered`].
    pub struct MeterFuture<F> {
        #[pin]
        inner: F,
        expected: Option<(Format, Report)>,
    }
}

impl<F, B, E> Future for MeterFuture<F>
where
    F: Future<Output = Result<http::Response<B>, E>>,
    B: Body,
{
    type Output = Result<http::Response<MeterBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut response = ready!(this.inner.poll(cx))?;
        let reporter = match this.expected.take() {
            Some((format, report)) => Reporter::new(format, report, &mut response),
            None => Reporter::default(),
        };
        Poll::Ready(Ok(tap::attach(response, reporter).map(MeterBody::new)))
    }
}

impl<F> fmt::Debug for MeterFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MeterFuture").finish_non_exhaustive()
    }
}

tapped_body! {
    /// The response body of [`Metered`]. It hands every frame on unchanged.
    MeterBody(Reporter)
}
