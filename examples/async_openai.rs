//! An ordinary typed async-openai tool loop. Only the two marked lines are dsh-mimic's.

use std::time::Duration;

use anyhow::Result;
use async_openai::{
    Client,
    config::OpenAIConfig,
    types::chat::{
        ChatCompletionMessageToolCalls, ChatCompletionRequestAssistantMessage,
        ChatCompletionRequestMessage, ChatCompletionRequestToolMessage,
        ChatCompletionRequestUserMessage, ChatCompletionTool, ChatCompletionTools,
        CreateChatCompletionRequestArgs, FunctionObjectArgs,
    },
};
use dsh_mimic::{Conversation, MimicLayer, Provider, adapters::Adapter};
use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::json;

#[tokio::main]
async fn main() -> Result<()> {
    println!("The model's replies are scripted by a mock.");
    let mock = MockProvider::start([
        MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("We need a listing."),
        MockReply::text("I was not allowed to look."),
    ])
    .await?;
    let client = Client::with_config(
        OpenAIConfig::new()
            .with_api_base(mock.url())
            .with_api_key("none"),
    );

    // Timeouts and headers go on this client, which sends every request.
    let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(10));
    // The mock's address doesn't say whose it is. DeepSeek's own does.
    let adapter =
        Adapter::new(MimicLayer::default(), http.build()?).with_provider(Provider::DeepSeek);
    let client = adapter.attach(client, &Conversation::new());

    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let function = FunctionObjectArgs::default()
        .name("bash")
        .parameters(schema)
        .build()?;
    let mut messages: Vec<ChatCompletionRequestMessage> =
        vec![ChatCompletionRequestUserMessage::from("What is in this folder?").into()];
    loop {
        let request = CreateChatCompletionRequestArgs::default()
            .model("deepseek-v4-pro")
            .messages(messages.clone())
            .tools([ChatCompletionTools::Function(ChatCompletionTool {
                function: function.clone(),
            })])
            .build()?;
        let reply = client
            .chat()
            .create(request)
            .await?
            .choices
            .remove(0)
            .message;
        let Some(calls) = reply.tool_calls else {
            println!("assistant: {}", reply.content.unwrap_or_default());
            break;
        };
        let assistant = ChatCompletionRequestAssistantMessage {
            tool_calls: Some(calls.clone()),
            ..Default::default()
        };
        messages.push(assistant.into());
        for call in calls {
            if let ChatCompletionMessageToolCalls::Function(call) = call {
                let content = "This example runs no commands.".into();
                messages.push(
                    ChatCompletionRequestToolMessage {
                        content,
                        tool_call_id: call.id,
                    }
                    .into(),
                );
            }
        }
    }

    for request in mock.requests() {
        let reasoning = &request.json()["messages"][2]["reasoning_content"];
        println!(
            "sent tools {:?}, reasoning put back: {reasoning}",
            request.tool_names()
        );
    }
    Ok(())
}
