use std::{
    error::Error,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::Body;
use tower_service::Service;

use super::{SecondTryBody, SecondTryFuture, tries::Resend};
use crate::{plumbing::accessors, policy::Try, wire::Format};

/// The service that [`SecondTryLayer`](super::SecondTryLayer) makes.
#[derive(Clone, Debug)]
pub struct SecondTry<S> {
    inner: S,
    /// False where the policy is known to want none, which spares keeping each request.
    is_wanted: bool,
}

accessors!(SecondTry);

impl<S> SecondTry<S> {
    pub(crate) fn new(inner: S, is_wanted: bool) -> Self {
        Self { inner, is_wanted }
    }
}

impl<S, B> Service<http::Request<Bytes>> for SecondTry<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>> + Clone,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<SecondTryBody<S, B>>;
    type Error = S::Error;
    type Future = SecondTryFuture<S, B>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let mut resend = None;
        if self.is_wanted && Format::of(&request).is_some() {
            request.extensions_mut().insert(Try::default());
            resend = Some(Box::new(Resend::new(self.inner.clone(), request.clone())));
        }
        SecondTryFuture::new(self.inner.call(request), resend)
    }
}
