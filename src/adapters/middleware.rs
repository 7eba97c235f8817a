//! The layers as one link in a reqwest-middleware chain.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Mutex, PoisonError},
};

use bytes::Bytes;
use http::Extensions;
use http_body::Body;
use reqwest_middleware::{Error, Middleware, Next};
use tower::{ServiceExt, service_fn};

use super::buffered;
use crate::{
    Conversation, Decision, MimicLayer, Provider, provider::stack_with_second_tries, transport,
};

/// A held reply that is larger is an error. The longest that DeepSeek writes is some 100 MB of events.
const MAX_HELD: usize = 256 << 20;

/// The second-try, bootstrap and provider layers as a `reqwest_middleware::Middleware`.
///
/// Give each request its [`Conversation`] through `with_extension`. Middleware added before this
/// one sees the caller's request. Middleware added after it sees what the provider will get, and
/// finds the [`Decision`] in the extensions.
///
/// The chain can't be run again from a response's body. So where the policy asks for second tries,
/// a reply is held until it is whole, and does not stream.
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

        let shared = Mutex::new(extensions);
        let service = service_fn(|request| run_rest(request, &shared, next.clone()));
        let response = stack_with_second_tries(&self.layer, service).oneshot(request);
        let (head, body) = response.await?.into_parts();
        let body = match body.into_untouched() {
            Ok(body) => reqwest::Body::wrap(body),
            Err(tries) => hold(tries).await?.into(),
        };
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

async fn hold(body: impl Body<Data = Bytes, Error = reqwest::Error>) -> Result<Vec<u8>, Error> {
    let (mut body, mut whole) = (pin!(body), Vec::new());
    while let Some(frame) = poll_fn(|cx| body.as_mut().poll_frame(cx)).await {
        whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
        if whole.len() > MAX_HELD {
            let cause = "a reply that is held for second tries is over 256 MiB";
            return Err(Error::middleware(std::io::Error::other(cause)));
        }
    }
    Ok(whole)
}
