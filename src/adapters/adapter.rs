use bytes::Bytes;
use tower::{Layer, ServiceExt};

use super::buffered;
use crate::transport::Transport;
use crate::{Conversation, MimicLayer, Provider};

/// The layer over a `reqwest::Client`. See the [module docs](super).
#[derive(Clone)]
pub struct Adapter {
    layer: MimicLayer,
    http: reqwest::Client,
    provider: Option<Provider>,
}

impl Adapter {
    /// Sends through `layer`, and then `http`.
    pub fn new(layer: MimicLayer, http: reqwest::Client) -> Self {
        Self {
            layer,
            http,
            provider: None,
        }
    }

    /// Treats every request as this provider's, whatever its host.
    pub fn with_provider(mut self, provider: Provider) -> Self {
        self.provider = Some(provider);
        self
    }

    /// Sends a request of `conversation`. The response's extensions hold the
    /// [`Decision`](crate::Decision).
    ///
    /// # Errors
    ///
    /// Those of `reqwest::Client::execute`.
    pub async fn execute(
        &self,
        request: reqwest::Request,
        conversation: &Conversation,
    ) -> reqwest::Result<reqwest::Response> {
        self.execute_with(request, conversation, |request| self.send(request))
            .await
    }

    /// Hands a request to `send` as the layer takes it, unless its body is a stream.
    pub(super) async fn execute_with<F>(
        &self,
        request: reqwest::Request,
        conversation: &Conversation,
        send: impl FnOnce(http::Request<Bytes>) -> F,
    ) -> reqwest::Result<reqwest::Response>
    where
        F: Future<Output = reqwest::Result<http::Response<reqwest::Body>>>,
    {
        if buffered::is_streamed(&request) {
            return self.http.execute(request).await;
        }
        let mut request = buffered::into_http(request)?;
        request.extensions_mut().insert(conversation.clone());
        if let Some(provider) = self.provider {
            request.extensions_mut().insert(provider);
        }
        send(request).await.map(reqwest::Response::from)
    }

    pub(super) async fn send(
        &self,
        request: http::Request<Bytes>,
    ) -> reqwest::Result<http::Response<reqwest::Body>> {
        let transport = Transport(self.http.clone());
        let response = self.layer.layer(transport).oneshot(request);
        Ok(response.await?.map(reqwest::Body::wrap))
    }
}

// reqwest's `Debug` shows its default headers, where users keep their key.
impl std::fmt::Debug for Adapter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Adapter")
            .field("layer", &self.layer)
            .field("provider", &self.provider)
            .finish_non_exhaustive()
    }
}
