//! The layer as one link in a reqwest-middleware chain.

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use http::Extensions;
use reqwest_middleware::{Error, Middleware, Next};
use tower::{Layer, ServiceExt, service_fn};

use super::buffered;
use crate::{
    Conversation, Decision, MimicLayer, Provider,
    transport::{self, Transport},
};

/// The layer as a `reqwest_middleware::Middleware`.
///
/// A request may carry a [`Conversation`] through `with_extension`. Middleware added before this
/// one sees the caller's request. Middleware added after it sees what the provider will get, and
/// finds the [`Decision`] in the extensions.
///
/// The chain can't be run again from a response's body. So a bootstrap reply is held until it is
/// known to stand. Every other reply streams, and one that turns out dead ends in an error.
#[derive(Clone, Debug)]
pub struct MimicMiddleware {
    layer: MimicLayer,
    provider: Option<Provider>,
}

impl MimicMiddleware {
    /// Sends through `layer`, and then the rest of the chain.
    pub fn new(layer: MimicLayer) -> Self {
        Self {
            layer,
            provider: None,
        }
    }

    /// Treats every request as this provider's, whatever its host. A [`Provider`] in a request's
    /// extensions comes first.
    pub fn with_provider(mut self, provider: Provider) -> Self {
        self.provider = Some(provider);
        self
    }
}

#[async_trait::async_trait]
impl Middleware for MimicMiddleware {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<reqwest::Response, Error> {
        if buffered::is_streamed(&request) {
            return next.run(request, extensions).await;
        }
        let mut request = buffered::into_http(request)?;
        if let Some(conversation) = extensions.get::<Conversation>() {
            request.extensions_mut().insert(conversation.clone());
        }
        if let Some(provider) = extensions.get().copied().or(self.provider) {
            request.extensions_mut().insert(provider);
        }

        let shared = Mutex::new(extensions);
        let service = service_fn(|request| run_rest(request, &shared, next.clone()));
        let response = self.layer.layer(service).oneshot(request);
        let (head, body) = response.await?.into_parts();
        let body = reqwest::Body::wrap(body.detach::<Transport>().await?);
        Ok(http::Response::from_parts(head, body).into())
    }
}

/// Each try works on a copy of the extensions, and leaves it for the next.
async fn run_rest(
    request: http::Request<Bytes>,
    shared: &Mutex<&mut Extensions>,
    next: Next<'_>,
) -> Result<http::Response<reqwest::Body>, Error> {
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let mut extensions = lock().clone();
    if let Some(decision) = request.extensions().get::<Decision>() {
        extensions.insert(decision.clone());
    }
    let response = next.run(request.try_into()?, &mut extensions).await;
    **lock() = extensions;
    Ok(transport::from_reqwest(response?))
}
