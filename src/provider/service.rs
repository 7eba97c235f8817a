use std::{
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use tower_service::Service;

use super::session;
use crate::{
    Action, Decision, Provider,
    plumbing::{
        accessors, outgoing,
        scanned::{Origin, Scanned},
    },
    route::Route,
    wire::{Format, request::repair::Tally},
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
    let origin = request.extensions_mut().remove::<Origin>();
    if !provider.may_have_deepseek_quirks() {
        return None;
    }
    let format = Format::of(request)?;
    let (scanned, later) = match origin.and_then(|it| it.into_source_of(format, request.body())) {
        Some(source) => source,
        None => (
            Arc::new(Scanned::read(format, request.body().clone()).ok()?),
            None,
        ),
    };
    let read = scanned.request();
    let model = &read.model;
    if !(Route { provider, model }).has_deepseek_quirks() {
        return None;
    }
    let action = request.extensions().get().map(Decision::action);
    let repairs = read.repairs(later.as_ref(), action == Some(Action::Bootstrap))?;
    // The new body is made from the caller's, so a rewritten one can go first.
    drop(std::mem::take(request.body_mut()));
    let (body, tally) = repairs.finish();
    outgoing::replace_body(request, body);
    Some(tally)
}
