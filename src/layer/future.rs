use std::{
    error::Error,
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::Body;
use pin_project_lite::pin_project;
use tower_service::Service;

use super::{
    ResponseBody,
    second_try::{Resend, Tries},
    watch::AwaitedReply,
};

pin_project! {
    /// The response future of [`Mimic`](super::Mimic).
    ///
    /// If a second try may follow, it resolves only once the first bytes for the caller are ready.
    /// So a reply that is not streamed has the status and headers of the try that produced it.
    pub struct ResponseFuture<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> {
        // Polled first. Its reply is returned at once, unless it may be discarded.
        #[pin]
        first_try: S::Future,
        awaited: AwaitedReply,
        // Set if the reply may be discarded. It moves into `tries` when the response arrives.
        resend: Option<Box<Resend<S>>>,
        // Set from then on, while the first bytes for the caller are awaited.
        tries: Option<Box<Tries<S, B>>>,
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> ResponseFuture<S, B> {
    pub(super) fn new(
        first_try: S::Future,
        awaited: AwaitedReply,
        resend: Option<Box<Resend<S>>>,
    ) -> Self {
        Self {
            first_try,
            awaited,
            resend,
            tries: None,
        }
    }
}

impl<S, B> Future for ResponseFuture<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    type Output = Result<http::Response<ResponseBody<S, B>>, S::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut tries = match this.tries.take() {
            Some(tries) => tries,
            None => {
                let (response, retry_plan) = this.awaited.receive(ready!(this.first_try.poll(cx))?);
                let unread_format = this.awaited.guarded_format();
                match (this.resend.take(), retry_plan, unread_format) {
                    (Some(resend), Some(retry_plan), _) => {
                        Box::new(Tries::new(*resend, response, retry_plan))
                    }
                    (Some(resend), None, Some(format)) if response.status().is_success() => {
                        Box::new(Tries::after_unread_reply(*resend, format))
                    }
                    _ => return Poll::Ready(Ok(response.map(ResponseBody::single))),
                }
            }
        };
        match tries.poll_head(cx) {
            Poll::Ready(head) => Poll::Ready(Ok(head.map(|()| ResponseBody::joined(tries)))),
            Poll::Pending => {
                *this.tries = Some(tries);
                Poll::Pending
            }
        }
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body<Data = Bytes>> fmt::Debug for ResponseFuture<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture")
            .field("decision", &self.awaited.decision)
            .finish_non_exhaustive()
    }
}
