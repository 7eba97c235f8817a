//! Both layers as one link in a reqwest-middleware chain.

use bytes::Bytes;
use http::Extensions;
use reqwest_middleware::{Error, Middleware, Next};
use tower::{ServiceExt, service_fn};

use super::buffered;
use crate::{Conversation, Decision, MimicLayer, Provider, provider::stack, transport};

/// The bootstrap and provider layers as a `reqwest_middleware::Middleware`.
///
/// Give each request its [`Conversation`] through `with_extension`. Middleware added before this
/// one sees the caller's request. Middleware added after it sees what the provider will get, and
/// finds the [`Decision`] in the extensions.
#[derive(Clone, Debug)]
pub struct MimicMiddleware {
    layer: MimicLayer,
    provider: Option<Provider>,
}

impl MimicMiddleware {
    /// Sends through `layer`, then the provider layer, then the rest of the chain.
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

        // A service may be called many times, but the chain runs once.
        let mut rest = Some((next, extensions));
        let service = service_fn(move |request| {
            let (next, extensions) = rest.take().expect("the layers call their service once");
            run_rest(request, extensions, next)
        });
        let response = stack(&self.layer, service).oneshot(request).await?;
        Ok(response.map(reqwest::Body::wrap).into())
    }
}

async fn run_rest(
    request: http::Request<Bytes>,
    extensions: &mut Extensions,
    next: Next<'_>,
) -> Result<http::Response<reqwest::Body>, Error> {
    if let Some(decision) = request.extensions().get::<Decision>() {
        extensions.insert(decision.clone());
    }
    let response = next.run(request.try_into()?, extensions).await?;
    Ok(transport::from_reqwest(response))
}
