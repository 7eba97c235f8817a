//! The adapter under async-openai, whose typed API loses reasoning and trips on some frames.

mod memory;
mod reply;

use async_openai::{
    Client,
    config::Config,
    error::OpenAIError,
    middleware::{HttpRequestFactory, retry::OpenAIRetryLayer},
};
use bytes::Bytes;
use memory::Memory;
use reply::ReplyFilter;
use tower::{Layer, service_fn};

use super::Adapter;
use crate::{
    Conversation,
    layer::{outgoing, tap},
    wire::{Format, request::Request},
};

impl Adapter {
    /// `client` with its requests sent through the layers, as part of `conversation`.
    ///
    /// Attach a clone of one client to each conversation. async-openai's default retry stays in
    /// place. Each reply's reasoning is remembered on the handle and put back in later requests,
    /// since the typed messages drop it. That memory is not saved: after a resume, earlier turns go
    /// out with `""`.
    pub fn attach<C: Config>(&self, client: Client<C>, conversation: &Conversation) -> Client<C> {
        let (adapter, conversation) = (self.clone(), conversation.clone());
        let service = service_fn(move |factory: HttpRequestFactory| {
            let (adapter, conversation) = (adapter.clone(), conversation.clone());
            async move {
                let request = factory.build().await?;
                let send = |request| adapter.send_remembering(request, conversation.attachment());
                let response = adapter.execute_with(request, &conversation, send).await;
                // The retry knows reqwest's errors only in this variant.
                response.map_err(OpenAIError::Reqwest)
            }
        });
        client.with_http_service(OpenAIRetryLayer::default().layer(service))
    }

    async fn send_remembering(
        &self,
        mut request: http::Request<Bytes>,
        memory: Memory,
    ) -> reqwest::Result<http::Response<reqwest::Body>> {
        if Format::of(&request) != Some(Format::Chat) {
            return Ok(self.send(request).await?.map(reqwest::Body::wrap));
        }
        let body = request.body().clone();
        let mut turn = None;
        // Without tools the provider ignores reasoning, and a title request must not wipe it.
        if let Ok(read) = Request::read(Format::Chat, &body)
            && read.has_tools()
        {
            if let Some(restored) = memory.restore(&read) {
                outgoing::replace_body(&mut request, restored);
            }
            turn = Some(memory.next_turn(&read));
        }
        outgoing::ask_uncompressed(&mut request);
        let response = self.send(request).await?;
        Ok(if tap::is_readable(&response) {
            tap::attach(response, ReplyFilter::new(turn)).map(reqwest::Body::wrap)
        } else {
            response.map(reqwest::Body::wrap)
        })
    }
}
