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
    Journal,
    recorder::{Recorder, record_request},
};
use crate::{
    layer::{
        outgoing,
        tap::{self, tapped_body},
    },
    wire::Format,
};

/// The service that a [`Journal`] makes.
#[derive(Clone, Debug)]
pub struct Journaled<S> {
    pub(super) inner: S,
    pub(super) journal: Journal,
}

impl<S> Journaled<S> {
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

impl<S, B> Service<http::Request<Bytes>> for Journaled<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<JournalBody<B>>;
    type Error = S::Error;
    type Future = JournalFuture<S::Future>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let reads_reply = Format::of(&request).is_some();
        if reads_reply {
            outgoing::ask_uncompressed(&mut request);
        }
        JournalFuture {
            reads_reply,
            recorder: record_request(&self.journal, &request),
            inner: self.inner.call(request),
        }
    }
}

pin_project! {
    /// The response future of [`Journaled`].
    pub struct JournalFuture<F> {
        #[pin]
        inner: F,
        recorder: Recorder,
        reads_reply: bool,
    }
}

impl<F, B, E> Future for JournalFuture<F>
where
    F: Future<Output = Result<http::Response<B>, E>>,
    B: Body,
{
    type Output = Result<http::Response<JournalBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut response = ready!(this.inner.poll(cx)).inspect_err(|_| this.recorder.end())?;
        this.recorder.note_status(response.status());
        if *this.reads_reply && !tap::is_readable(&mut response) {
            this.recorder.end();
        }
        Poll::Ready(Ok(
            tap::attach(response, std::mem::take(this.recorder)).map(JournalBody::new)
        ))
    }
}

impl<F> fmt::Debug for JournalFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JournalFuture").finish_non_exhaustive()
    }
}

tapped_body! {
    /// The response body of [`Journaled`]. It hands every frame on unchanged.
    JournalBody(Recorder)
}
