//! The layer over hyper, with none of the crate's features.

use anyhow::Result;
use bytes::Bytes;
use dsh_mimic::{Conversation, Decision, MimicLayer, Provider, provider::Endpoint};
use dsh_mimic_mock::{MockProvider, MockReply};
use http_body_util::{BodyExt, Full};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::{Value, json};
use tower::{ServiceBuilder, ServiceExt};

#[tokio::main]
async fn main() -> Result<()> {
    println!("The model's replies are scripted by a mock.");
    let mock = MockProvider::start(
        [
            "A first answer, which is redone.",
            "Hello.",
            "Another.",
            "Goodbye.",
        ]
        .map(MockReply::text),
    )
    .await?;
    let endpoint = Endpoint::at(mock.url())?.with_provider(Provider::DeepSeek);

    let service = ServiceBuilder::new()
        .layer(MimicLayer::default())
        .map_request(|request: http::Request<Bytes>| request.map(Full::new))
        .service(Client::builder(TokioExecutor::new()).build_http());

    let conversation = Conversation::new();
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let tools = json!([{"type": "function", "function": {"name": "bash", "parameters": schema}}]);
    let mut messages = Vec::new();
    for said in ["Hi.", "Bye."] {
        messages.push(json!({"role": "user", "content": said}));
        let body = json!({"model": "deepseek-v4-pro", "messages": messages, "tools": tools});
        let request = endpoint
            .post("chat/completions")
            .extension(conversation.clone());
        let response = service
            .clone()
            .oneshot(request.body(body.to_string().into())?)
            .await?;
        if let Some(decision) = response.extensions().get::<Decision>() {
            println!("{decision}");
        }
        let reply: Value = serde_json::from_slice(&response.collect().await?.to_bytes())?;
        messages.push(reply["choices"][0]["message"].clone());
        println!("stage after the reply: {}", conversation.stage());
    }

    for request in mock.requests() {
        println!("sent tools {:?}", request.tool_names());
    }
    Ok(())
}
