//! What the mock refuses, and the nearest thing that it accepts.

mod common;

use common::*;
use dsh_mimic_mock::{Dialect, MockProvider, MockReply, ReasoningRule};
use serde_json::{Value, json};

const PASS_BACK: &str =
    "The `reasoning_content` in the thinking mode must be passed back to the API.";

async fn refusal(mock: &MockProvider, body: &Value) -> Option<String> {
    refusal_at(mock, "/chat/completions", body).await
}

fn history(messages: &[Value]) -> Value {
    let tools = json!([{"type": "function", "function": {"name": "bash"}}]);
    let messages = [&[user()], messages].concat();
    json!({"model": "m", "tools": tools, "messages": messages})
}

fn user() -> Value {
    json!({"role": "user", "content": "Hi"})
}

fn said(fields: Value) -> Value {
    with(json!({"role": "assistant", "content": ""}), fields)
}

fn calls(ids: &[&str]) -> Value {
    let function = json!({"name": "bash", "arguments": "{}"});
    let calls = ids
        .iter()
        .map(|id| json!({"id": id, "type": "function", "function": function}));
    json!({"role": "assistant", "content": null, "tool_calls": calls.collect::<Value>()})
}

fn result(id: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": "ok"})
}

#[tokio::test]
async fn each_reasoning_rule_refuses_its_own_cases() {
    for rule in [ReasoningRule::Stated, ReasoningRule::Measured] {
        let mock = start_calling(MockProvider::builder().with_reasoning_rule(rule)).await;
        let first = receive(post(&mock, &ask(false)).await).await.json();
        let own = first["choices"][0]["message"]["tool_calls"][0]["id"]
            .as_str()
            .unwrap();
        let reasoned = |value| with(calls(&["a"]), json!({"reasoning_content": value}));
        let bare = history(&[calls(&["a"]), result("a")]);
        let stated = rule == ReasoningRule::Stated;
        for (body, refused) in [
            (bare.clone(), true),
            (history(&[reasoned(Value::Null), result("a")]), true),
            (history(&[reasoned(json!("")), result("a")]), false),
            (
                history(&[reasoned(json!("")), result("a"), said(json!({}))]),
                true,
            ),
            (history(&[said(json!({"reasoning": "Hm"}))]), true),
            (history(&[calls(&["a"]), result("a"), user()]), stated),
            (history(&[said(json!({})), user()]), stated),
            (history(&[calls(&[own]), result(own)]), stated),
            (with(bare.clone(), json!({"tools": []})), true),
            (
                with(history(&[said(json!({}))]), json!({"tools": []})),
                false,
            ),
            (
                history(&[calls(&["call_00_ET_a"]), result("call_00_ET_a")]),
                false,
            ),
            (unthinking(bare), false),
        ] {
            let message = refusal(&mock, &body).await;
            assert_eq!(
                message.as_deref(),
                refused.then_some(PASS_BACK),
                "{rule:?} {body}"
            );
        }
    }
}

#[tokio::test]
async fn calls_and_results_must_pair() {
    let unanswered = Some(
        "An assistant message with 'tool_calls' must be followed by tool messages responding to \
         each 'tool_call_id'. (insufficient tool messages following tool_calls message)",
    );
    let stray = Some(
        "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
    );
    let mock = start_calling(MockProvider::builder()).await;
    for (messages, expected) in [
        (vec![calls(&["a", "b"]), result("b"), result("a")], None),
        (vec![calls(&["a", "b"]), result("a")], unanswered),
        (vec![calls(&["a"]), user(), result("a")], unanswered),
        (vec![result("a")], stray),
        (vec![calls(&["a"]), result("b")], stray),
        (vec![calls(&["a"]), result("a"), result("a")], stray),
    ] {
        let body = unthinking(history(&messages));
        assert_eq!(refusal(&mock, &body).await.as_deref(), expected, "{body}");
    }
}

#[tokio::test]
async fn settings_are_checked() {
    let forced = Some("Thinking mode does not support this tool_choice");
    let range = Some("Invalid max_tokens value, the valid range of max_tokens is [1, 393216]");
    let tool = json!({"type": "function", "function": {"name": "bash"}});
    let untyped = r#"Invalid schema for function 'a': schema must be a JSON Schema of 'type: "object"', got 'type: null'."#;
    let options = Some("stream_options should be set along with stream = true");
    let mock = start_calling(MockProvider::builder()).await;
    for (fields, expected) in [
        (json!({"tool_choice": "required"}), forced),
        (
            json!({"tool_choice": {"type": "function", "function": {"name": "bash"}}}),
            forced,
        ),
        (
            json!({"tool_choice": "required", "tools": [{"type": "deepseek_web_search"}]}),
            None,
        ),
        (unthinking(json!({"tool_choice": "required"})), None),
        (json!({"tool_choice": "auto"}), None),
        (json!({"max_tokens": 0}), range),
        (json!({"max_tokens": 393_217}), range),
        (
            json!({"max_tokens": 393_216, "max_completion_tokens": 0}),
            None,
        ),
        (json!({"stream_options": {}}), options),
        (json!({"stream_options": null}), None),
        (json!({"messages": []}), Some("Empty input messages")),
        (
            json!({"tools": [tool, tool]}),
            Some("Tool names must be unique."),
        ),
        (
            json!({"tools": [{"type": "function", "function": {"name": "a", "parameters": {}}}]}),
            Some(untyped),
        ),
    ] {
        let body = with(history(&[]), fields);
        assert_eq!(refusal(&mock, &body).await.as_deref(), expected, "{body}");
    }
}

#[tokio::test]
async fn strict_tools_are_held_to_their_rules_only_under_beta() {
    let mock = start_calling(MockProvider::builder()).await;
    let tool =
        |name, strict| json!({"type": "function", "function": {"name": name, "strict": strict}});
    let body = with(
        history(&[]),
        json!({"tools": [tool("a", true), tool("b", false)]}),
    );
    assert_eq!(refusal(&mock, &body).await, None);
    let refused = refusal_at(&mock, "/beta/chat/completions", &body).await;
    assert!(refused.unwrap().starts_with("Cannot use strict tool"));
}

#[tokio::test]
async fn malformed_messages_are_refused_in_both_dialects() {
    let developer = "Failed to deserialize the JSON body into the target type: messages[1].role: \
        unknown variant `developer`, expected one of `system`, `user`, `assistant`, `tool`, \
        `latest_reminder` at line 1 column ";
    let empty = "Invalid assistant message: content or tool_calls must be set";
    for dialect in [Dialect::DeepSeek, Dialect::OpenCodeGo] {
        let mock = start_calling(MockProvider::builder().with_dialect(dialect)).await;
        for (message, expected) in [
            (json!({"role": "developer", "content": ""}), developer),
            (said(json!({"content": null})), empty),
            (calls(&[]), "tool_calls': empty array"),
            (
                json!({"role": "tool", "tool_call_id": "a", "content": null}),
                "content should be",
            ),
            (
                said(json!({"reasoning": null, "reasoning_content": ""})),
                "duplicate field",
            ),
        ] {
            let message = refusal(&mock, &history(&[message])).await.unwrap();
            assert!(message.contains(expected), "{message}");
        }
        let body = unthinking(history(&[said(json!({"reasoning": "Hm"}))]));
        assert_eq!(
            refusal(&mock, &body).await.is_some(),
            dialect == Dialect::OpenCodeGo
        );
    }
}

#[tokio::test]
async fn unreadable_bodies_are_recorded_and_take_no_reply() {
    let mock = MockProvider::start([MockReply::text("kept")])
        .await
        .unwrap();
    let trailing = format!("{} x", ask(false));
    let deep = format!(r#"{{"tool_choice":{}"#, "[".repeat(100_000));
    for body in [
        &b""[..],
        b"{",
        b"\xff",
        br#"{"model":"m","unread":"\ud83d","messages":[{"role":"user","content":"Hi"}]}"#,
        trailing.as_bytes(),
        deep.as_bytes(),
    ] {
        let got =
            receive(send(&mock, ("POST", "/chat/completions"), &[], body.to_vec()).await).await;
        assert_eq!(got.status, 400);
        assert!(got.error_message().starts_with("Failed to parse"));
        let request = mock.requests().pop().unwrap();
        assert_eq!((request.body(), request.json()), (body, Value::Null));
        assert!(request.tool_names().is_empty());
    }
    assert_eq!(
        receive(post(&mock, &ask(true)).await).await.content().await,
        "kept"
    );
}

#[tokio::test]
async fn only_the_right_key_passes_and_debug_shows_none() {
    let builder = MockProvider::builder().with_key("sk-right");
    assert!(!format!("{builder:?}").contains("right"));
    let mock = start_calling(builder).await;
    assert_eq!(post(&mock, &ask(false)).await.status(), 401);
    let got =
        receive(post_with(&mock, &[("authorization", "Bearer sk-wrong")], &ask(false)).await).await;
    assert_eq!(got.status, 401);
    assert_eq!(
        got.error_message(),
        "Authentication Fails, Your api key: ****rong is invalid"
    );
    let right = [("authorization", "Bearer sk-right")];
    assert_eq!(post_with(&mock, &right, &ask(false)).await.status(), 200);
    let shown = format!("{mock:?} {:?}", mock.requests());
    assert!(
        !shown.contains("right") && !shown.contains("rong"),
        "{shown}"
    );
}

#[tokio::test]
async fn opencode_go_needs_its_key_and_a_session() {
    let mock = start_calling(
        MockProvider::builder()
            .with_dialect(Dialect::OpenCodeGo)
            .with_key("k"),
    )
    .await;
    let no_session = &[("authorization", "Bearer k")][..];
    for (headers, status, kind) in [
        (SESSION, 401, "AuthError"),
        (no_session, 400, "MissingSessionID"),
    ] {
        let got = receive(post_with(&mock, headers, &ask(true)).await).await;
        assert_eq!(got.status, status);
        assert_eq!(got.json()["type"], "error");
        assert_eq!(got.json()["error"]["type"], kind);
    }
}
