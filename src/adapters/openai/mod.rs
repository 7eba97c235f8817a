//! The adapter under async-openai, whose typed API loses reasoning and trips on some frames.
//!
//! `failure` turns errors into the form that async-openai parses.
//! `reply` records each reply's reasoning and filters its frames. `memory` stores the reasoning,
//! and puts it back into later requests.

mod failure;
mod memory;
mod reply;

use async_openai::{
    Client,
    config::Config,
    error::OpenAIError,
    middleware::{HttpRequestFactory, retry::OpenAIRetryLayer},
};
use bytes::Bytes;
pub use memory::ReasoningMemory;
use reply::ReplyFilter;
use tower::{Layer, service_fn};

use super::Adapter;
use crate::{
    Conversation, Provider,
    layer::{outgoing, tap},
    route::Route,
    wire::{Format, request::Request},
};

impl Adapter {
    /// `client` with its requests sent through the layer, as part of `conversation`.
    ///
    /// Requests are sent by the adapter's `reqwest::Client`, with its headers and timeouts, in place of
    /// `client`'s own.
    ///
    /// Attach a clone of one client to each conversation. async-openai's default retry stays in
    /// place. Each reply's reasoning is remembered on the handle and put back in later requests,
    /// since the typed messages drop it. To keep it through a resume, save the
    /// [`ReasoningMemory`] beside the handle.
    ///
    /// A leading BOM and OpenCode Go's cost frames are removed from replies, because they break
    /// async-openai's reader. A failure that it can't parse becomes an `ApiError` with the provider's
    /// cause, so a chat stream opens only at the model's first output.
    pub fn attach<C: Config>(&self, client: Client<C>, conversation: &Conversation) -> Client<C> {
        let (adapter, conversation) = (self.clone(), conversation.clone());
        let service = service_fn(move |factory: HttpRequestFactory| {
            let (adapter, conversation) = (adapter.clone(), conversation.clone());
            async move {
                let request = factory.build().await?;
                let memory = ReasoningMemory::of(&conversation);
                let send = |request| async {
                    let response = adapter.send_remembering(request, memory).await?;
                    if response.status().is_client_error() {
                        return failure::mend_refusal(response).await;
                    }
                    Ok(response)
                };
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
        memory: ReasoningMemory,
    ) -> reqwest::Result<http::Response<reqwest::Body>> {
        let Some(format) = Format::of(&request) else {
            return self.send(request).await;
        };
        let body = request.body().clone();
        let mut place = None;
        // Without tools the provider ignores reasoning.
        if let Ok(read) = Request::read(format, &body)
            && read.has_tools()
        {
            let route = Route {
                provider: Provider::of(&request),
                model: &read.model,
            };
            let (restored, next) = memory.put_back(&read, route);
            if let Some(restored) = restored {
                outgoing::replace_body(&mut request, restored);
            }
            place = Some(next);
        }
        outgoing::ask_uncompressed(&mut request);
        let mut response = self.send(request).await?;
        if !tap::is_readable(&mut response) {
            return Ok(response);
        }
        ReplyFilter::new(format, place).apply(response).await
    }
}
