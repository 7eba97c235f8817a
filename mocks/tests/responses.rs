//! The Responses format: its events, its endings and its refusals.

mod common;

use common::*;
use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use serde_json::{Value, json};

const RESPONSES: &str = "/v1/responses";

fn request(stream: bool) -> Value {
    let tools = json!([
        {"type": "function", "name": "bash"},
        {"type": "custom", "name": "apply_patch"},
        {"type": "namespace", "name": "agents", "tools": [{"type": "function", "name": "spawn"}]},
        {"type": "tool_search", "execution": "client"},
        {"type": "web_search"},
    ]);
    json!({"model": "m", "stream": stream, "instructions": "Be brief", "input": "Hi", "tools": tools})
}

fn full() -> MockReply {
    MockReply::tool_call("bash", r#"{"a":1}"#)
        .with_reasoning("Look first.")
        .with_text("On it")
        .with_usage(30, 20, 9)
}

async fn answer(reply: MockReply, stream: bool) -> Received {
    let mock = MockProvider::start([reply]).await.unwrap();
    exchange(&mock, RESPONSES, &[], &request(stream)).await
}

fn user() -> Value {
    json!({"role": "user", "content": "Hi"})
}

fn call(id: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "bash", "arguments": "{}"})
}

fn output(id: &Value) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": "ok"})
}

#[tokio::test]
async fn a_stream_has_deepseeks_events_named_and_numbered() {
    let got = answer(full(), true).await;
    let events = got.events().await;
    let expected = "created in_progress \
        output_item.added content_part.added reasoning_text.delta reasoning_text.delta \
        reasoning_text.done content_part.done output_item.done \
        output_item.added content_part.added output_text.delta output_text.delta \
        output_text.done content_part.done output_item.done \
        output_item.added function_call_arguments.delta function_call_arguments.delta \
        function_call_arguments.done output_item.done completed";
    let expected: Vec<_> = expected
        .split(' ')
        .map(|name| format!("response.{name}"))
        .collect();
    let text = got.text();
    let names: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("event: "))
        .collect();
    assert_eq!(names, expected);
    assert_eq!(events.len(), expected.len());

    let response = &events.last().unwrap()["response"];
    let mut texts = [const { String::new() }; 3];
    for (number, event) in events.iter().enumerate() {
        assert_eq!(
            (&event["type"], &event["sequence_number"]),
            (&json!(expected[number]), &json!(number))
        );
        let index = event["output_index"].as_u64().unwrap_or_default() as usize;
        if let Some(delta) = event["delta"].as_str() {
            assert_eq!(event["item_id"], response["output"][index]["id"]);
            texts[index] += delta;
        }
        if event["type"] == "response.output_item.done" {
            assert_eq!(event["item"], response["output"][index]);
        }
    }
    assert_eq!(texts, ["Look first.", "On it", r#"{"a":1}"#]);
}

#[tokio::test]
async fn an_unstreamed_reply_has_output_usage_and_the_requests_settings() {
    let response = answer(full(), false).await.json();
    assert_eq!(response["status"], "completed");
    assert_eq!(response["output"][0]["content"][0]["text"], "Look first.");
    assert_eq!(response["output"][1]["content"][0]["text"], "On it");
    assert_eq!(response["output"][2]["arguments"], r#"{"a":1}"#);
    assert_eq!(response["instructions"], "Be brief");
    assert_eq!(response["tools"], request(false)["tools"]);
    let usage = json!({
        "input_tokens": 30, "input_tokens_details": {"cached_tokens": 20},
        "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 2}, "total_tokens": 39,
    });
    assert_eq!(response["usage"], usage);
}

#[tokio::test]
async fn each_kind_of_tool_is_named_and_called_in_its_own_way() {
    let reply = MockReply::tool_call("apply_patch", r#"{"input":"*** Begin"}"#)
        .with_tool_call("apply_patch", "*** Bare")
        .with_tool_call("agents::spawn", "{}")
        .with_tool_call("tool_search", r#"{"query":"q"}"#);
    let mock = MockProvider::start([reply]).await.unwrap();
    let events = exchange(&mock, RESPONSES, &[], &request(true))
        .await
        .events()
        .await;
    assert_eq!(
        mock.requests()[0].tool_names(),
        ["bash", "apply_patch", "agents::spawn"]
    );
    assert_eq!(events[3]["type"], "response.custom_tool_call_input.delta");
    let items = &events.last().unwrap()["response"]["output"];
    assert_eq!(
        [&items[0]["input"], &items[1]["input"]],
        ["*** Begin", "*** Bare"]
    );
    assert_eq!(
        [&items[2]["namespace"], &items[2]["name"]],
        ["agents", "spawn"]
    );
    assert_eq!(items[3]["arguments"], json!({"query": "q"}));
}

#[tokio::test]
async fn a_reply_cut_by_the_limit_is_incomplete() {
    let events = answer(full().with_finish_reason("length"), true)
        .await
        .events()
        .await;
    let last = events.last().unwrap();
    assert_eq!(last["type"], "response.incomplete");
    assert_eq!(
        last["response"]["incomplete_details"]["reason"],
        "max_output_tokens"
    );
    assert_eq!(last["response"]["output"][1]["status"], "completed");
    assert_eq!(last["response"]["output"][2]["status"], "incomplete");
}

#[tokio::test]
async fn faults_fail_or_cut_a_reply() {
    for (after, sent) in [(3, 3), (99, 22)] {
        let reply = full().with_fault(after, Fault::Error("Too slow".into()));
        let events = answer(reply.clone(), true).await.events().await;
        assert_eq!(events.len(), sent + 1);
        assert_eq!(events[sent]["type"], "response.failed");
        assert_eq!(events[sent]["sequence_number"], sent);
        for response in [
            &events[sent]["response"],
            &answer(reply, false).await.json(),
        ] {
            assert_eq!(
                [&response["status"], &response["error"]["message"]],
                ["failed", "Too slow"]
            );
            assert_eq!(response["usage"]["input_tokens"], 30);
        }
    }
    for (after, whole) in [(21, false), (22, true)] {
        let got = answer(full().with_fault(after, Fault::Cut), false).await;
        assert_eq!(serde_json::from_str::<Value>(&got.text()).is_ok(), whole);
    }
}

#[tokio::test]
async fn its_own_reply_can_be_passed_back_with_or_without_reasoning() {
    for reply in [
        full(),
        MockReply::tool_call("bash", "{}").with_text("On it"),
    ] {
        let mock = MockProvider::start([reply, MockReply::empty()])
            .await
            .unwrap();
        let first = exchange(&mock, RESPONSES, &[], &request(false))
            .await
            .json();
        let items = first["output"].as_array().unwrap();
        let input = [
            &[user()],
            &items[..],
            &[output(&items.last().unwrap()["call_id"])],
        ]
        .concat();
        let second = with(request(false), json!({"input": input}));
        assert_eq!(refusal_at(&mock, RESPONSES, &second).await, None);
    }
}

#[tokio::test]
async fn a_broken_history_gets_deepseeks_words() {
    let mock = start_calling(MockProvider::builder()).await;
    let thought =
        |text| json!({"type": "reasoning", "content": [{"type": "reasoning_text", "text": text}]});
    let done = output(&json!("a"));
    let pass_back =
        Some("The `reasoning_text` in the thinking mode must be passed back to the API.");
    for (input, expected) in [
        (json!([user(), call("a"), done]), pass_back),
        (json!([user(), thought(""), call("a"), done]), pass_back),
        (json!([user(), thought(" "), call("a"), done]), None),
        (json!([user(), call("a"), done, user()]), None),
        (
            json!([call("a"), user(), done]),
            Some("No tool output found for tool call a."),
        ),
        (
            json!([done]),
            Some("No tool call found for tool output with call_id a."),
        ),
        (
            json!([call("a"), done, call("a")]),
            Some("Duplicate 'call_id': a."),
        ),
        (json!([]), Some("Input items array must not be empty")),
    ] {
        let body = with(request(false), json!({"input": input}));
        assert_eq!(
            refusal_at(&mock, RESPONSES, &body).await.as_deref(),
            expected,
            "{input}"
        );
    }
}
