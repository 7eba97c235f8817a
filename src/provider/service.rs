use std::task::{Context, Poll};

use bytes::Bytes;
use tower_service::Service;

use super::session;
use crate::{
    Action, Decision, Provider, host,
    plumbing::{accessors, outgoing},
    route::Route,
    wire::{
        Format,
        request::{
            Request,
            repair::{Circumstances, Fitted, Repairs},
        },
    },
};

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
        let mut fitted: Fitted = request.extensions_mut().remove().unwrap_or_default();
        // It goes first, since it reads the caller's own `User-Agent`.
        repair(&mut request, provider, &mut fitted);
        if let Some(header) = provider.session_header() {
            session::identify(&mut request, header);
            fitted.0.insert("session", 1);
        }
        request.extensions_mut().insert(fitted);
        self.inner.call(request)
    }
}

fn repair(
    request: &mut http::Request<Bytes>,
    provider: Provider,
    fitted: &mut Fitted,
) -> Option<()> {
    if !provider.may_have_deepseek_quirks() {
        return None;
    }
    let (format, written) = (Format::of(request)?, request.body().clone());
    let rearranged;
    let mut read = Request::read(format, &written).ok()?;
    let model = &read.model;
    if !(Route { provider, model }).has_deepseek_quirks() {
        return None;
    }
    if let Some(repairs) = read.rearrangements() {
        apply(repairs, request, fitted);
        rearranged = request.body().clone();
        read = Request::read(format, &rearranged).ok()?;
    }
    let action = request.extensions().get().map(Decision::action);
    let repairs = read.repairs(Circumstances {
        keeps_key_order: action == Some(Action::Bootstrap),
        is_quick_question: host::is_quick_question(&read, request.headers()),
    })?;
    apply(repairs, request, fitted);
    Some(())
}

fn apply(repairs: Repairs<'_>, request: &mut http::Request<Bytes>, fitted: &mut Fitted) {
    let (body, tally) = repairs.finish();
    outgoing::replace_body(request, body);
    for (name, count) in tally {
        *fitted.0.entry(name).or_default() += count;
    }
}
