use std::task::{Context, Poll};

use bytes::Bytes;
use tower_service::Service;

use super::{
    fit::{self, Fitted},
    session,
};
use crate::{
    Provider,
    layer::outgoing,
    route::Route,
    wire::{Format, request::Request},
};

/// The service that [`ProviderLayer`](super::ProviderLayer) makes.
#[derive(Clone, Debug)]
pub struct Fit<S> {
    pub(super) inner: S,
}

impl<S: Service<http::Request<Bytes>>> Service<http::Request<Bytes>> for Fit<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let provider = Provider::of(&request);
        let mut fitted = Fitted::default();
        if let Some(header) = provider.session_header() {
            session::identify(&mut request, header);
            fitted.note("session");
        }
        if provider.may_have_deepseek_quirks()
            && Format::of(&request) == Some(Format::Chat)
            && let Ok(read) = Request::read(Format::Chat, request.body())
            && let model = &read.model
            && (Route { provider, model }).has_deepseek_quirks()
            && let Some(body) = fit::to_deepseek(&read, &mut fitted)
        {
            outgoing::replace_body(&mut request, body);
        }
        request.extensions_mut().insert(fitted);
        self.inner.call(request)
    }
}
