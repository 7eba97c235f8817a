//! What the mock refuses in Messages form, and the nearest thing that it accepts.

mod common;

use common::*;
use dsh_mimic_mock::{Dialect, MockProvider, ReasoningRule};
use serde_json::{Value, json};

const PASS_BACK: &str =
    "The `content[].thinking` in the thinking mode must be passed back to the API.";

fn history(messages: &[Value]) -> Value {
    let messages = [&[from("user", json!("Hi"))], messages].concat();
    with(
        ask_messages(false),
        json!({"tools": [tool("bash")], "messages": messages}),
    )
}

fn from(role: &str, content: Value) -> Value {
    json!({"role": role, "content": content})
}

fn calls(ids: &[&str]) -> Value {
    let call = |id| json!({"type": "tool_use", "id": id, "name": "bash", "input": {}});
    from("assistant", ids.iter().map(call).collect())
}

fn results(ids: &[&str]) -> Value {
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
    from("user", ids.iter().map(result).collect())
}

/// Asserts that a refusal holds `expected`, or that there is none.
async fn expect(mock: &MockProvider, body: &Value, expected: Option<&str>) {
    match (refusal_at(mock, MESSAGES, body).await, expected) {
        (Some(got), Some(expected)) => assert!(got.contains(expected), "{got} for {body}"),
        (got, _) => assert_eq!(got.as_deref(), expected, "{body}"),
    }
}

#[tokio::test]
async fn thinking_must_be_passed_back_as_the_rule_says() {
    for (rule, if_stated) in [
        (ReasoningRule::Stated, Some(PASS_BACK)),
        (ReasoningRule::Measured, None),
    ] {
        let mock = start_calling(MockProvider::builder().with_reasoning_rule(rule)).await;
        let own = exchange(&mock, MESSAGES, &[], &history(&[])).await.json();
        let id = own["content"][1]["id"].as_str().unwrap();
        let bare = history(&[calls(&["a"]), results(&["a"])]);
        let mut and_text = bare.clone();
        let last = and_text["messages"][2]["content"].as_array_mut().unwrap();
        last.push(json!({"type": "text", "text": "Go on"}));
        for (body, expected) in [
            (bare.clone(), Some(PASS_BACK)),
            (unthinking(bare.clone()), None),
            (with(bare, json!({"tools": []})), Some(PASS_BACK)),
            (and_text, if_stated),
            (
                history(&[from("assistant", own["content"].clone()), results(&[id])]),
                None,
            ),
            (history(&[calls(&[id]), results(&[id])]), if_stated),
            (
                history(&[from("assistant", json!("Hi")), from("user", json!("More"))]),
                if_stated,
            ),
        ] {
            expect(&mock, &body, expected).await;
        }
    }
}

#[tokio::test]
async fn the_pass_back_error_has_the_openai_envelope() {
    let mock = start_calling(MockProvider::builder()).await;
    let got = exchange(
        &mock,
        MESSAGES,
        &[],
        &history(&[calls(&["a"]), results(&["a"])]),
    )
    .await;
    let kind = "invalid_request_error";
    let error = json!({"message": PASS_BACK, "type": kind, "param": null, "code": kind});
    assert_eq!(got.json(), json!({"error": error}));
}

#[tokio::test]
async fn a_tool_cannot_be_forced_while_thinking() {
    let mock = start_calling(MockProvider::builder()).await;
    let forced = Some("Thinking mode does not support this tool_choice");
    for (kind, expected) in [
        ("any", None),
        ("tool", forced),
        ("auto", None),
        ("none", None),
    ] {
        let body = with(
            history(&[]),
            json!({"tool_choice": {"type": kind, "name": "bash"}}),
        );
        expect(&mock, &body, expected).await;
        expect(&mock, &unthinking(body), None).await;
    }
}

#[tokio::test]
async fn calls_and_results_must_pair_up() {
    let mock = start_calling(MockProvider::builder()).await;
    let (unanswered, stray) = (Some("Each `tool_use`"), Some("Each `tool_result`"));
    let system = || from("system", json!("Be brief"));
    let mut text_first = results(&["a"]);
    text_first["content"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"type": "text", "text": "See"}));
    let misplaced = with(results(&["a"]), json!({"role": "assistant"}));
    for (messages, expected) in [
        (
            vec![system(), calls(&["a", "b"]), results(&["b", "a"]), system()],
            None,
        ),
        (vec![calls(&["a"])], unanswered),
        (
            vec![calls(&["a", "b"]), results(&["a"]), results(&["b"])],
            unanswered,
        ),
        (vec![calls(&["a"]), system(), results(&["a"])], unanswered),
        (vec![results(&["a"])], stray),
        (vec![calls(&["a"]), results(&["a", "a"])], stray),
        (
            vec![calls(&["a"]), misplaced],
            Some("can only be in `user`"),
        ),
        (vec![calls(&["a"]), text_first], unanswered),
    ] {
        expect(&mock, &unthinking(history(&messages)), expected).await;
    }
}

#[tokio::test]
async fn a_request_of_the_wrong_shape_is_told_what_is_wrong() {
    let mock = start_calling(MockProvider::builder()).await;
    let setting = |fields| with(ask_messages(false), fields);
    let chat_tools = json!({"tools": [{"type": "function", "function": {"name": "bash"}}]});
    for (body, expected) in [
        (
            setting(json!({"tools": [{"name": "a"}]})),
            "missing field `input_schema`",
        ),
        (
            history(&[from("assistant", json!([{"type": "redacted_thinking"}]))]),
            "unknown variant `redacted_thinking`",
        ),
        (
            setting(json!({"max_tokens": 0})),
            "Invalid max_tokens value",
        ),
        (
            setting(chat_tools),
            "tools[0]: server tools are not supported",
        ),
        (
            history(&[from("tool", json!("ok"))]),
            "unknown variant `tool`",
        ),
        (
            history(&[from("user", Value::Null)]),
            "a string or a list of blocks",
        ),
        (
            history(&[from("assistant", json!([{"type": "thinking"}]))]),
            "missing field `thinking`",
        ),
    ] {
        expect(&mock, &body, Some(expected)).await;
    }
}

#[tokio::test]
async fn the_limit_may_be_missing_or_too_high_at_either_path() {
    let mock = start_calling(MockProvider::builder()).await;
    for path in [MESSAGES, "/anthropic/messages"] {
        for body in [ask(false), with(ask(false), json!({"max_tokens": 500_000}))] {
            assert_eq!(
                exchange(&mock, path, &[], &body).await.json()["type"],
                "message"
            );
        }
    }
}

#[tokio::test]
async fn the_key_comes_in_either_header() {
    let mock = start_calling(MockProvider::builder().with_key("right")).await;
    let body = ask_messages(false);
    for (headers, status) in [
        (&[("x-api-key", "right")][..], 200),
        (&[("authorization", "Bearer right")], 200),
        (
            &[("x-api-key", "wrong"), ("authorization", "Bearer right")],
            200,
        ),
        (&[("x-api-key", "wrong")], 401),
        (&[], 401),
    ] {
        assert_eq!(
            exchange(&mock, MESSAGES, headers, &body).await.status,
            status
        );
    }
    let chat = post_with(&mock, &[("x-api-key", "right")], &body).await;
    assert_eq!(chat.status(), 401);
}

#[tokio::test]
async fn opencode_go_needs_its_session_header() {
    let mock = start_calling(MockProvider::builder().with_dialect(Dialect::OpenCodeGo)).await;
    let got = exchange(&mock, MESSAGES, &[], &ask_messages(true)).await;
    assert_eq!(got.status, 400);
    assert_eq!(got.json()["error"]["type"], "MissingSessionID");
    expect(&mock, &ask_messages(true), None).await;
}
