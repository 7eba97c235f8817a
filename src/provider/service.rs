use std::task::{Context, Poll};

use bytes::Bytes;
use tower_service::Service;

use super::session;
use crate::{
    Action, Decision, Provider,
    plumbing::{accessors, outgoing},
    route::Route,
    wire::{
        Format,
        request::{Request, repair::Tally},
    },
};

/// What the provider layer changed. It rides on the request's extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted(pub(crate) Tally);

/// The service that [`ProviderLayer`](super::ProviderLayer) makes.
#[derive(Clone, Debug)]
pub struct Fit<S> {
    pub(super) inner: S,
}

accessors!(Fit);

impl<S: Service<http::Request<Bytes>>> Service<http::Request<Bytes>> for Fit<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, mut request: http::Request<Bytes>) -> Self::Future {
        let provider = Provider::of(&request);
        let mut fitted = Tally::new();
        if let Some(header) = provider.session_header() {
            session::identify(&mut request, header);
            fitted.insert("session", 1);
        }
        fitted.extend(repair(&mut request, provider).unwrap_or_default());
        request.extensions_mut().insert(Fitted(fitted));
        self.inner.call(request)
    }
}

fn repair(request: &mut http::Request<Bytes>, provider: Provider) -> Option<Tally> {
    if !provider.may_have_deepseek_quirks() {
        return None;
    }
    let body = request.body().clone();
    let read = Request::read(Format::of(request)?, &body).ok()?;
    let model = &read.model;
    if !(Route { provider, model }).has_deepseek_quirks() {
        return None;
    }
    let action = request.extensions().get().map(Decision::action);
    let repairs = read.repairs(action == Some(Action::Bootstrap))?;
    let (body, tally) = repairs.finish();
    outgoing::replace_body(request, body);
    Some(tally)
}
