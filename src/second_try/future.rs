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
    SecondTryBody,
    tries::{Resend, Tries},
};
use crate::layer::Terms;

pin_project! {
    /// The response future of [`SecondTry`](super::SecondTry).
    ///
    /// Where a second try may follow, it waits for the first bytes that the caller is to get. So a
    /// reply that is not streamed comes with the head of the try that gave it.
    pub struct SecondTryFuture<S: Service<http::Request<Bytes>>, B: Body> {
        #[pin]
        first_try: S::Future,
        resend: Option<Box<Resend<S>>>,
        tries: Option<Box<Tries<S, B>>>,
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body> SecondTryFuture<S, B> {
    pub(super) fn new(first_try: S::Future, resend: Option<Box<Resend<S>>>) -> Self {
        Self {
            first_try,
            resend,
            tries: None,
        }
    }
}

impl<S, B> Future for SecondTryFuture<S, B>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>>,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    type Output = Result<http::Response<SecondTryBody<S, B>>, S::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let mut tries = match this.tries.take() {
            Some(tries) => tries,
            None => {
                let mut response = ready!(this.first_try.poll(cx))?;
                let terms = response.extensions_mut().remove::<Terms>();
                let Some((resend, terms)) = this.resend.take().zip(terms) else {
                    return Poll::Ready(Ok(response.map(SecondTryBody::untouched)));
                };
                Box::new(Tries::new(*resend, response, terms))
            }
        };
        match tries.poll_head(cx) {
            Poll::Ready(head) => Poll::Ready(Ok(head.map(|()| SecondTryBody::joined(tries)))),
            Poll::Pending => {
                *this.tries = Some(tries);
                Poll::Pending
            }
        }
    }
}

impl<S: Service<http::Request<Bytes>>, B: Body> fmt::Debug for SecondTryFuture<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecondTryFuture").finish_non_exhaustive()
    }
}
