//! async-openai's typed API, unmodified, against the strict mock.

use async_openai::{Client, config::OpenAIConfig, types::chat::CreateChatCompletionRequest};
use dsh_mimic::{Conversation, Provider, Stage, adapters::Adapter};
use dsh_mimic_mock::{Dialect, MockProvider, MockReply};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::support::*;

fn plain(mock: &MockProvider) -> Client<OpenAIConfig> {
    Client::with_config(
        OpenAIConfig::new()
            .with_api_base(mock.url())
            .with_api_key("k"),
    )
}

pub(super) fn attached(
    mock: &MockProvider,
    provider: Provider,
    conversation: &Conversation,
) -> Client<OpenAIConfig> {
    let adapter = Adapter::new(mimic_layer(), reqwest::Client::new());
    adapter
        .with_provider(provider)
        .attach(plain(mock), conversation)
}

fn typed(body: &Value) -> CreateChatCompletionRequest {
    serde_json::from_value(body.clone()).unwrap()
}

/// Takes a turn, and adds the reply and a result for its call to `body`.
pub(super) async fn turn(
    client: &Client<OpenAIConfig>,
    body: &mut Value,
    is_streamed: bool,
) -> Result<(), String> {
    let chat = client.chat();
    // With async-openai's `byot` feature on, `create_stream` no longer sets it.
    body["stream"] = is_streamed.into();
    let message = if is_streamed {
        let stream = chat
            .create_stream(typed(body))
            .await
            .map_err(|e| e.to_string())?;
        let chunks: Vec<_> = stream.try_collect().await.map_err(|e| e.to_string())?;
        let deltas = || chunks.iter().map(|chunk| &chunk.choices[0].delta);
        let text: String = deltas().filter_map(|delta| delta.content.clone()).collect();
        let calls = deltas().flat_map(|delta| delta.tool_calls.iter().flatten());
        let calls: Vec<_> = calls
            .filter_map(|call| {
                let function = json!({"name": call.function.as_ref()?.name, "arguments": "{}"});
                Some(json!({"id": call.id.as_ref()?, "type": "function", "function": function}))
            })
            .collect();
        json!({"role": "assistant", "content": text, "tool_calls": (!calls.is_empty()).then_some(calls)})
    } else {
        json!(
            chat.create(typed(body))
                .await
                .map_err(|e| e.to_string())?
                .choices[0]
                .message
        )
    };
    let next = match message["tool_calls"][0]["id"].as_str() {
        Some(id) => json!({"role": "tool", "tool_call_id": id, "content": "ok"}),
        None => json!({"role": "user", "content": format!("more {}", body.to_string().len())}),
    };
    body["messages"]
        .as_array_mut()
        .unwrap()
        .extend([message, next]);
    Ok(())
}

pub(super) fn last_reasoning(mock: &MockProvider) -> Vec<Value> {
    let body = mock.requests().last().unwrap().json();
    let messages = body["messages"].as_array().unwrap().iter();
    messages
        .filter(|m| m["role"] == "assistant")
        .map(|m| m["reasoning_content"].clone())
        .collect()
}

pub(super) fn script() -> [MockReply; 4] {
    [
        MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("one"),
        MockReply::text("Done.").with_reasoning("two"),
        MockReply::text("Done.").with_reasoning("three"),
        MockReply::text("Bye."),
    ]
}

#[tokio::test]
async fn without_the_adapter_request_2_is_refused() {
    let mock = MockProvider::start(script()).await.unwrap();
    let mut body = first_request();
    turn(&plain(&mock), &mut body, true).await.unwrap();
    assert!(
        turn(&plain(&mock), &mut body, true)
            .await
            .unwrap_err()
            .contains("reasoning_content")
    );
}

#[tokio::test]
async fn a_tool_loop_finishes_as_either_provider() {
    let providers = [
        (Provider::DeepSeek, Dialect::DeepSeek),
        (Provider::OpenCodeGo, Dialect::OpenCodeGo),
    ];
    for (provider, dialect) in providers {
        for (is_streamed, size) in [(true, 1), (true, 1 << 20), (false, 2)] {
            let script = script().map(|reply| reply.with_bom().with_frame_size(size));
            let mock = MockProvider::builder()
                .with_dialect(dialect)
                .with_script(script)
                .start()
                .await
                .unwrap();
            let (conversation, mut body) = (Conversation::new(), first_request());
            for _ in 0..4 {
                turn(
                    &attached(&mock, provider, &conversation),
                    &mut body,
                    is_streamed,
                )
                .await
                .unwrap();
                assert_eq!(conversation.stage(), Stage::Execute);
            }
            assert_eq!(
                mock.requests()[0].tool_names(),
                ["bash", "str_replace_editor"]
            );
            assert_eq!(
                mock.requests()[1].tool_names(),
                ["read", "bash", "str_replace_editor"]
            );
            assert_eq!(last_reasoning(&mock), ["one", "two", "three"]);
        }
    }
}

#[tokio::test]
async fn reasoning_survives_a_title_and_a_calls_survives_a_changed_history() {
    let mock = MockProvider::builder()
        .with_script(script())
        .with_responder(|_| MockReply::text("x"));
    let mock = mock.start().await.unwrap();
    let client = attached(&mock, Provider::DeepSeek, &Conversation::new());
    let mut body = first_request();
    for _ in 0..3 {
        turn(&client, &mut body, true).await.unwrap();
    }
    let mut title = json!({"model": MODEL, "messages": [{"role": "user", "content": "A title?"}]});
    turn(&client, &mut title.clone(), false).await.unwrap();
    title["tools"] = body["tools"].clone();
    title["tool_choice"] = "none".into();
    turn(&client, &mut title, false).await.unwrap();

    let mut compacted = body.clone();
    compacted["messages"][1]["content"] = "A summary.".into();
    turn(&client, &mut compacted, true).await.unwrap();
    assert_eq!(last_reasoning(&mock), ["one", "", ""]);
    turn(&client, &mut body, true).await.unwrap();
    assert_eq!(last_reasoning(&mock), ["one", "two", "three"]);
}

#[tokio::test]
async fn another_vendors_model_gets_no_reasoning_field() {
    let mock = MockProvider::start([]).await.unwrap();
    let mut body = second_request();
    body["model"] = "gpt-4o".into();
    let client = attached(&mock, Provider::Custom, &Conversation::new());
    turn(&client, &mut body, false).await.unwrap_err();
    assert_eq!(last_reasoning(&mock), [Value::Null]);
}

#[tokio::test]
async fn deepseeks_model_behind_an_unknown_gateway_gets_a_blank() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let client = attached(&mock, Provider::Custom, &Conversation::new());
    turn(&client, &mut second_request(), false).await.unwrap();
    assert_eq!(last_reasoning(&mock), [""]);
}

#[tokio::test]
async fn the_default_retry_stays_and_sends_request_1_again() {
    let mock = MockProvider::start([MockReply::error(503, "busy"), MockReply::text("Done.")])
        .await
        .unwrap();
    let client = attached(&mock, Provider::DeepSeek, &Conversation::new());
    turn(&client, &mut first_request(), true).await.unwrap();
    assert_eq!(mock.requests()[0].body(), mock.requests()[1].body());
}

#[tokio::test]
async fn second_tries_give_one_typed_reply() {
    for is_streamed in [true, false] {
        let mock = super::answering_at_the_third_try().await;
        let adapter = Adapter::new(super::everyday(), reqwest::Client::new());
        let client = adapter.attach(plain(&mock), &Conversation::new());
        let mut body = first_request();
        turn(&client, &mut body, is_streamed).await.unwrap();
        assert_eq!(body["messages"][2]["content"], "Done.");
        mock.verify();
    }
}

#[tokio::test]
async fn a_second_chat_on_one_conversation_keeps_its_prompt() {
    let look = MockReply::tool_call("bash", r#"{"command":"ls"}"#);
    let mock = MockProvider::start([look, MockReply::text("Done.")])
        .await
        .unwrap();
    let adapter = Adapter::new(dsh_mimic::MimicLayer::default(), reqwest::Client::new());
    let client = adapter.attach(plain(&mock), &Conversation::new());
    turn(&client, &mut first_request(), false).await.unwrap();

    let mut second = first_request();
    second["messages"][0]["content"] = "Answer in French.".into();
    turn(&client, &mut second, false).await.unwrap();
    assert_eq!(
        mock.requests()[1].json()["messages"][1]["content"],
        "Answer in French."
    );
}

#[tokio::test]
async fn the_adapters_http_client_brings_its_headers() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let http = reqwest::Client::builder()
        .user_agent("acme-bot")
        .build()
        .unwrap();
    let client = Adapter::new(mimic_layer(), http).attach(plain(&mock), &Conversation::new());
    turn(&client, &mut first_request(), false).await.unwrap();
    assert_eq!(mock.requests()[0].header("user-agent"), Some("acme-bot"));
}
