//! async-openai's typed Responses client against the strict mock.

use async_openai::{Client, config::OpenAIConfig};
use dsh_mimic::{Conversation, Provider, Stage, adapters::Adapter};
use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use crate::support::*;

async fn output(client: &Client<OpenAIConfig>, body: &Value) -> Vec<Value> {
    let request = serde_json::from_value(body.clone()).unwrap();
    let response = if body["stream"] == true {
        let stream = client.responses().create_stream(request).await.unwrap();
        let events: Vec<_> = stream.try_collect().await.unwrap();
        json!(events.last())["response"].take()
    } else {
        json!(client.responses().create(request).await.unwrap())
    };
    response["output"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_tool_loop_finishes_whether_or_not_the_caller_keeps_reasoning() {
    for (is_streamed, keeps_reasoning) in
        [(true, true), (true, false), (false, true), (false, false)]
    {
        let script = [
            MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("Look first."),
            MockReply::text("That is the cost"),
        ];
        let mock = MockProvider::start(script).await.unwrap();
        let conversation = Conversation::new();
        let config = OpenAIConfig::new()
            .with_api_base(mock.url())
            .with_api_key("k");
        let client = Adapter::new(mimic_layer(), reqwest::Client::new())
            .with_provider(Provider::DeepSeek)
            .attach(Client::with_config(config), &conversation);
        let shell =
            json!({"type": "function", "name": "shell", "parameters": schema(&["cmd"], &[])});
        let task = json!({"type": "message", "role": "user", "content": "fix it"});
        let mut body =
            json!({"model": MODEL, "stream": is_streamed, "input": [task], "tools": [shell]});

        let mut items = output(&client, &body).await;
        let call = items.last().unwrap().clone();
        assert_eq!(
            [&call["name"], &call["arguments"]],
            ["shell", r#"{"cmd":"ls"}"#]
        );
        assert_eq!(conversation.stage(), Stage::Execute);
        items.retain(|item| keeps_reasoning || item["type"] != "reasoning");
        items.push(
            json!({"type": "function_call_output", "call_id": call["call_id"], "output": "a.rs"}),
        );
        body["input"].as_array_mut().unwrap().extend(items);
        let answer = output(&client, &body).await.pop().unwrap();
        assert_eq!(answer["content"][0]["text"], "That is the cost");

        let requests = mock.requests();
        assert_eq!(requests[0].tool_names(), ["bash", "str_replace_editor"]);
        assert_eq!(requests[1].tool_names(), ["shell"]);
        let input = &requests[1].json()["input"];
        assert_eq!(input[1]["content"][0]["text"], "Look first.");
        assert_eq!(input[2]["type"], "function_call");
    }
}
