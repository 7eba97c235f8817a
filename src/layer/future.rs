use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use http_body::Body;
use pin_project_lite::pin_project;

use super::{ResponseBody, watch::Watch};
use crate::{Decision, plumbing::tap};

pin_project! {
    /// The response future of [`Mimic`](super::Mimic).
    pub struct ResponseFuture<F> {
        #[pin]
        inner: F,
        decision: Decision,
        watch: Watch,
    }
}

impl<F> ResponseFuture<F> {
    pub(super) fn new(inner: F, decision: Decision, watch: Watch) -> Self {
        Self {
            inner,
            decision,
            watch,
        }
    }
}

impl<F, B, E> Future for ResponseFuture<F>
where
    F: Future<Output = Result<http::Response<B>, E>>,
    B: Body,
{
    type Output = Result<http::Response<ResponseBody<B>>, E>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut response = ready!(this.inner.poll(cx))?;
        response.extensions_mut().insert(this.decision.clone());
        let mut watch = if this.watch.reads_reply() && tap::is_readable(&mut response) {
            std::mem::take(this.watch)
        } else {
            Watch::default()
        };
        if let Some(terms) = watch.terms.take() {
            response.extensions_mut().insert(*terms);
        }
        Poll::Ready(Ok(tap::attach(response, watch).map(ResponseBody::new)))
    }
}

impl<F> fmt::Debug for ResponseFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture")
            .field("decision", &self.decision)
            .finish_non_exhaustive()
    }
}
