//! The layer between rig and its HTTP client.

use std::fmt;

use bytes::Bytes;
use dsh_mimic::{Conversation, MimicLayer, Provider};
use futures_util::{FutureExt, TryFutureExt};
use rig_http::http_client::{
    BoxedStream, DynHttpClient, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result,
    StreamingResponse,
};
use tower::{Layer, ServiceExt, service_fn};

use crate::body;

/// The layer over one of rig's HTTP clients. Hand it to a provider's
/// `connect` or `with_http`.
#[derive(Clone)]
pub struct MimicClient {
    layer: MimicLayer,
    http: DynHttpClient,
    conversation: Option<Conversation>,
    provider: Option<Provider>,
}

impl MimicClient {
    /// Sends through `layer`, and then `http`.
    ///
    /// Each request is followed by its history, since one agent serves many prompts.
    pub fn new(layer: MimicLayer, http: impl HttpClientExt + 'static) -> Self {
        Self {
            layer,
            http: DynHttpClient::new(http),
            conversation: None,
            provider: None,
        }
    }

    /// Makes every request part of `conversation`, which then holds the stage. Build an agent on a
    /// clone of one client for each conversation.
    pub fn with_conversation(mut self, conversation: &Conversation) -> Self {
        self.conversation = Some(conversation.clone());
        self
    }

    /// Treats every request as this provider's, whatever its host.
    pub fn with_provider(mut self, provider: Provider) -> Self {
        self.provider = Some(provider);
        self
    }

    /// Adds what the layer needs to know.
    fn prepare(&self, request: Request<impl Into<Bytes>>) -> Request<Bytes> {
        let mut request = request.map(Into::into);
        if let Some(provider) = self.provider {
            request.extensions_mut().insert(provider);
        }
        if let Some(conversation) = &self.conversation {
            request.extensions_mut().insert(conversation.clone());
        }
        request
    }
}

impl HttpClientExt for MimicClient {
    fn send<T, U>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        T: Into<Bytes> + Send,
        U: From<Bytes> + Send + 'static,
    {
        let request = self.prepare(request);
        let http = self.http.clone();
        let transport = service_fn(move |request: Request<Bytes>| {
            let http = http.clone();
            async move {
                let response = http.send::<_, Bytes>(request).await?;
                Ok(response.map(|whole| body::from_stream(whole.into_stream())))
            }
        });
        let response = self.layer.layer(transport).oneshot(request);
        response.map_ok(|response| response.map(body::into_lazy))
    }

    /// An upload is no chat request, and goes around the layer.
    fn send_multipart<U>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        U: From<Bytes> + Send + 'static,
    {
        self.http.send_multipart(request)
    }

    fn send_streaming<T>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<StreamingResponse>> + Send
    where
        T: Into<Bytes> + Send,
    {
        let request = self.prepare(request);
        let http = self.http.clone();
        let transport = service_fn(move |request: Request<Bytes>| {
            let http = http.clone();
            async move {
                let response: Response<BoxedStream> = http.send_streaming(request).await?;
                Ok(response.map(body::from_stream))
            }
        });
        let response = self.layer.layer(transport).oneshot(request);
        response.map_ok(|response| response.map(body::into_stream))
    }
}

// The HTTP client's own `Debug` may show default headers, where users keep their key.
impl fmt::Debug for MimicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MimicClient")
            .field("layer", &self.layer)
            .field("conversation", &self.conversation)
            .field("provider", &self.provider)
            .finish_non_exhaustive()
    }
}
