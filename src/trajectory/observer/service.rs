use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Body;
use pin_project_lite::pin_project;
use tower_service::Service;

use super::{ObserverLayer, ReplyEnd, reporter::Reporter};
use crate::{
    layer::{
        outgoing,
        tap::{self, tapped_body},
    },
    wire::Format,
};

/// The service that an [`ObserverLayer`] makes.
#[derive(Clone, Debug)]
pub struct Observed<S> {
    pub(super) inner: S,
    pub(super) layer: ObserverLayer,
}

impl<S> Observed<S> {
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

impl<S, B> Service<http::Request<Bytes>> for Observed<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<ObserverBody<B>>;
    type Error = S::Error;
    type Future = ObserverFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let format = Format::of(&request);
        if format.is_some() {
            outgoing::ask_uncompressed(&mut request);
        }
        let observers = self.layer.show(&request);
        let reporter = match format {
            Some(format) => Reporter::new(format, observers, self.layer.keeps_content),
            None => Reporter::default(),
        };
        ObserverFuture {
            inner: self.inner.call(request),
            reporter,
        }
    }
}

pin_project! {
    /// The response future of [`Observed`].
    pub struct ObserverFuture<F> {
        #[pin]
        inner: F,
        reporter: Reporter,
    }
}

impl<F, B, E> Future for ObserverFuture<F>
where
    F: Future<Output = Result<http::Response<B>, E>>,
    B: Body,
{
    type Output = Result<http::Response<ObserverBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let outcome = ready!(this.inner.poll(cx));
        let mut reporter = std::mem::take(this.reporter);
        let mut response = outcome.inspect_err(|_| reporter.report(ReplyEnd::Failed))?;
        reporter.read_head(&mut response);
        Poll::Ready(Ok(tap::attach(response, reporter).map(ObserverBody::new)))
    }
}

impl<F> fmt::Debug for ObserverFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObserverFuture").finish_non_exhaustive()
    }
}

tapped_body! {
    /// The response body of [`Observed`]. It hands every frame on unchanged.
    ObserverBody(Reporter)
}
