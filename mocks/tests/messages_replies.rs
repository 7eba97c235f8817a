//! Scripted replies in Messages form, and their delivery.

mod common;

use std::time::Duration;

use common::*;
use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use serde_json::{Value, json};

const TICK: Duration = Duration::from_millis(1);
/// How many events a stream of [`full`] has.
const EVENTS: usize = 16;

fn full() -> MockReply {
    MockReply::tool_call("bash", r#"{"a":1}"#)
        .with_reasoning("Look first.")
        .with_text("\"你好\"\n🦀")
        .with_usage(100, 60, 7)
}

async fn play_messages(reply: MockReply, body: &Value) -> Received {
    let mock = MockProvider::start([reply]).await.unwrap();
    exchange(&mock, MESSAGES, &[], body).await
}

/// Each event's data, checked to be under the name of its type.
async fn named(got: &Received) -> Vec<Value> {
    let (events, text) = (got.events().await, got.text());
    let names: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("event: "))
        .collect();
    let types: Vec<_> = events.iter().map(|event| &event["type"]).collect();
    assert_eq!(json!(names), json!(types));
    events
}

fn message(id: &Value, content: Value, stop: Value, output: u64) -> Value {
    let usage = json!({
        "input_tokens": 40, "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 0, "output_tokens": output,
    });
    json!({
        "id": id.as_str().unwrap(), "type": "message", "role": "assistant", "model": "any-model",
        "content": content, "stop_reason": stop, "stop_sequence": null, "usage": usage,
    })
}

#[tokio::test]
async fn a_stream_has_each_block_in_order() {
    let got = play_messages(full(), &ask_messages(true)).await;
    assert_eq!(
        got.headers["content-type"],
        "text/event-stream; charset=utf-8"
    );
    let events = named(&got).await;
    let start =
        |i, block| json!({"type": "content_block_start", "index": i, "content_block": block});
    let delta = |i, kind, field: &str, piece| json!({"type": "content_block_delta", "index": i, "delta": {"type": kind, field: piece}});
    let stop = |i| json!({"type": "content_block_stop", "index": i});
    let opening = message(&events[0]["message"]["id"], json!([]), Value::Null, 0);
    let id = events[10]["content_block"]["id"].as_str().unwrap();
    let finish = json!({"stop_reason": "tool_use", "stop_sequence": null});
    let expected: [Value; EVENTS] = [
        json!({"type": "message_start", "message": opening}),
        start(
            0,
            json!({"type": "thinking", "thinking": "", "signature": ""}),
        ),
        delta(0, "thinking_delta", "thinking", "Look "),
        delta(0, "thinking_delta", "thinking", "first."),
        delta(0, "signature_delta", "signature", "mock-signature"),
        stop(0),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, "text_delta", "text", "\"你好\"\n"),
        delta(1, "text_delta", "text", "🦀"),
        stop(1),
        start(
            2,
            json!({"type": "tool_use", "id": id, "name": "bash", "input": {}}),
        ),
        delta(2, "input_json_delta", "partial_json", r#"{"a""#),
        delta(2, "input_json_delta", "partial_json", ":1}"),
        stop(2),
        json!({"type": "message_delta", "delta": finish, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    assert_eq!(events, expected);
}

#[tokio::test]
async fn an_unstreamed_reply_is_one_message() {
    let reply = full()
        .with_tool_call("cut", "{\"a")
        .with_tool_call("bare", "");
    let got = play_messages(reply, &ask_messages(false)).await.json();
    let call = |at: usize, name, input| {
        let id = got["content"][at]["id"].as_str().unwrap();
        json!({"type": "tool_use", "id": id, "name": name, "input": input})
    };
    let content = json!([
        {"type": "thinking", "thinking": "Look first.", "signature": "mock-signature"},
        {"type": "text", "text": "\"你好\"\n🦀"},
        call(2, "bash", json!({"a": 1})),
        call(3, "cut", json!("{\"a")),
        call(4, "bare", json!({})),
    ]);
    assert_eq!(got, message(&got["id"], content, json!("tool_use"), 7));
}

#[tokio::test]
async fn blocks_follow_the_reply_and_the_thinking_setting() {
    let ask = || ask_messages(false);
    for (reply, body, expected) in [
        (MockReply::text("Hi"), ask(), json!(["thinking", "text"])),
        (full(), unthinking(ask()), json!(["text", "tool_use"])),
        (MockReply::empty(), ask(), json!([])),
    ] {
        let got = play_messages(reply, &body).await.json();
        let blocks = got["content"].as_array().unwrap().iter();
        assert_eq!(
            blocks.map(|block| block["type"].clone()).collect::<Value>(),
            expected
        );
    }
}

#[tokio::test]
async fn finish_reasons_become_stop_reasons() {
    for (finish, stop) in [
        ("stop", "end_turn"),
        ("tool_calls", "tool_use"),
        ("length", "max_tokens"),
        ("a \"new\" one", "a \"new\" one"),
    ] {
        let reply = MockReply::empty().with_finish_reason(finish);
        let got = play_messages(reply.clone(), &ask_messages(true)).await;
        assert_eq!(named(&got).await[1]["delta"]["stop_reason"], stop);
        let got = play_messages(reply, &ask_messages(false)).await;
        assert_eq!(got.json()["stop_reason"], stop);
    }
}

#[tokio::test]
async fn one_script_serves_both_formats() {
    let script = [
        MockReply::text("one"),
        MockReply::text("two"),
        MockReply::error(429, "Slow"),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    assert_eq!(
        receive(post(&mock, &ask(true)).await).await.content().await,
        "one"
    );
    let path = "/anthropic/v1/messages?beta=true";
    let body = with(
        ask_messages(false),
        json!({"tools": [tool("a"), tool("b")]}),
    );
    assert_eq!(
        exchange(&mock, path, &[], &body).await.json()["content"][1]["text"],
        "two"
    );
    assert_eq!(mock.requests()[1].path(), path);
    assert_eq!(mock.requests()[1].tool_names(), ["a", "b"]);
    let got = exchange(&mock, path, &[], &body).await;
    assert_eq!((got.status, &*got.error_message()), (429, "Slow"));
    assert_eq!(
        exchange(&mock, "/v1/messages/count_tokens", &[], &body)
            .await
            .status,
        404
    );
    assert_eq!(send(&mock, ("GET", path), &[], "").await.status(), 405);
}

#[tokio::test]
async fn an_error_fault_is_an_error_event_or_the_whole_body() {
    let reply = full().with_fault(2, Fault::Error("Too slow".into()));
    let error = json!({"type": "error", "error": {"type": "api_error", "message": "Too slow"}});
    let got = play_messages(reply.clone(), &ask_messages(true)).await;
    assert_eq!(json!(named(&got).await[2..]), json!([error]));
    assert_eq!(
        play_messages(reply, &ask_messages(false)).await.json(),
        error
    );
}

#[tokio::test]
async fn cut_and_reset_count_the_same_events_streamed_or_not() {
    for fault in [Fault::Cut, Fault::Reset] {
        for after in [0, EVENTS - 1, EVENTS] {
            let reply = full().with_fault(after, fault.clone());
            let got = play_messages(reply.clone(), &ask_messages(true)).await;
            assert_eq!(
                (named(&got).await.len(), got.broken),
                (after, fault == Fault::Reset)
            );
            let body = play_messages(reply, &ask_messages(false)).await.text();
            assert_eq!(
                serde_json::from_str::<Value>(&body).is_ok(),
                after == EVENTS
            );
        }
    }
}

#[tokio::test]
async fn a_stall_leaves_the_reply_open() {
    let mock = MockProvider::start([full().with_fault(1, Fault::Stall), full()])
        .await
        .unwrap();
    let ask = ask_messages(true);
    let mut body = send(&mock, ("POST", MESSAGES), &[], ask.to_string())
        .await
        .into_body();
    body.frame().await.unwrap().unwrap();
    exchange(&mock, MESSAGES, &[], &ask).await;
    assert!(body.frame().now_or_never().is_none());
    assert_eq!(mock.open_replies(), 1);
}

#[tokio::test]
async fn frames_pace_and_keep_alives_apply() {
    let ask = ask_messages(true);
    let got = play_messages(full().with_frame_size(7), &ask).await;
    assert!(got.frames.iter().all(|frame| frame.len() <= 7));
    assert_eq!(named(&got).await.len(), EVENTS);
    let got = play_messages(full().with_pace(TICK), &ask).await;
    assert_eq!(got.frames.len(), EVENTS);
    let got = play_messages(full().with_keep_alives(1, TICK), &ask).await;
    assert!(
        got.text()
            .starts_with(": keep-alive\n\nevent: message_start\ndata: {")
    );
}
