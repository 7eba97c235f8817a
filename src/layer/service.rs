use std::{
    error::Error,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::Body;
use tower_service::Service;

use super::{MimicLayer, ResponseBody, ResponseFuture, second_try::Resend};
use crate::policy::Try;

/// The service that [`MimicLayer`] makes.
///
/// The inner service must be `Clone`, since a second try is sent after `call` has returned.
#[derive(Clone, Debug)]
pub struct Mimic<S> {
    pub(super) inner: S,
    pub(super) layer: MimicLayer,
}

impl<S> Mimic<S> {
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

impl<S, B> Service<http::Request<Bytes>> for Mimic<S>
where
    S: Service<http::Request<Bytes>, Response = http::Response<B>> + Clone,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body<Data = Bytes>,
{
    type Response = http::Response<ResponseBody<S, B>>;
    type Error = S::Error;
    type Future = ResponseFuture<S, B>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let as_written = request.clone();
        let awaited = self.layer.prepare(&mut request, Try::default());
        let resend = awaited
            .may_be_discarded()
            .then(|| Box::new(Resend::new(self.clone(), as_written)));
        ResponseFuture::new(self.inner.call(request), awaited, resend)
    }
}
