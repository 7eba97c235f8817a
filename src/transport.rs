//! reqwest as the service at the bottom of the stack.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use reqwest::ResponseBuilderExt;
use tower_service::Service;

#[derive(Clone)]
pub(crate) struct Transport(pub(crate) reqwest::Client);

impl Service<http::Request<Bytes>> for Transport {
    type Response = http::Response<reqwest::Body>;
    type Error = reqwest::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Self::Error>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Bytes>) -> Self::Future {
        let pending = reqwest::Request::try_from(request).map(|request| self.0.execute(request));
        Box::pin(async move { Ok(from_reqwest(pending?.await?)) })
    }
}

pub(crate) fn from_reqwest(response: reqwest::Response) -> http::Response<reqwest::Body> {
    // reqwest drops the URL on the way to `http::Response`, and only a builder can set it.
    let mut url = http::Response::builder().url(response.url().clone());
    let mut response = http::Response::from(response);
    if let Some(url) = url.extensions_mut() {
        response.extensions_mut().extend(std::mem::take(url));
    }
    response
}
