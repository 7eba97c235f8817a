//! The shape of each kind of reply.

mod common;

use std::collections::HashSet;

use common::*;
use dsh_mimic_mock::{Dialect, MockProvider, MockReply};
use serde_json::{Value, json};

#[tokio::test]
async fn a_thinking_stream_has_deepseeks_deltas_in_order() {
    let reply = MockReply::tool_call("bash", r#"{"é":1}"#)
        .with_reasoning("Look first")
        .with_text("On it");
    let got = play(reply, &ask(true)).await;
    assert_eq!(
        got.headers["content-type"],
        "text/event-stream; charset=utf-8"
    );
    let deltas = got.deltas().await;
    let id = &deltas[5]["tool_calls"][0]["id"];
    let function = json!({"name": "bash", "arguments": ""});
    assert_eq!(
        deltas,
        [
            json!({"role": "assistant", "content": null, "reasoning_content": ""}),
            json!({"content": null, "reasoning_content": "Look "}),
            json!({"content": null, "reasoning_content": "first"}),
            json!({"content": "On ", "reasoning_content": null}),
            json!({"content": "it", "reasoning_content": null}),
            json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
            json!({"tool_calls": [{"index": 0, "function": {"arguments": "{\"é\""}}]}),
            json!({"tool_calls": [{"index": 0, "function": {"arguments": ":1}"}}]}),
            json!({"content": "", "reasoning_content": null}),
        ]
    );
    assert_eq!(
        got.events().await[8]["choices"][0]["finish_reason"],
        "tool_calls"
    );
    assert!(got.text().ends_with("\n\ndata: [DONE]\n\n"));
}

#[tokio::test]
async fn every_chunk_has_all_fields_and_only_the_finish_has_usage() {
    for include_usage in [false, true] {
        let body = with(
            ask(true),
            json!({"stream_options": {"include_usage": include_usage}}),
        );
        let reply = MockReply::text("Hi")
            .with_reasoning("Hm")
            .with_usage(300, 256, 7);
        let events = play(reply, &body).await.events().await;
        let [first, _, _, finish, _done] = &events[..] else {
            panic!("{events:?}")
        };
        assert_eq!(first["id"].as_str().unwrap().len(), 36);
        assert!(first["created"].is_u64());
        for chunk in &events[..4] {
            assert_eq!(
                (&chunk["id"], &chunk["created"]),
                (&first["id"], &first["created"])
            );
            assert_eq!(chunk["object"], "chat.completion.chunk");
            assert_eq!(chunk["model"], "any-model");
            assert!(chunk["system_fingerprint"].is_string());
            assert_eq!(chunk["choices"][0]["index"], 0);
            assert_eq!(chunk.pointer("/choices/0/logprobs"), Some(&Value::Null));
        }
        for chunk in &events[..3] {
            assert_eq!(
                chunk.pointer("/choices/0/finish_reason"),
                Some(&Value::Null)
            );
            assert_eq!(chunk.get("usage"), include_usage.then_some(&Value::Null));
        }
        assert_eq!(finish["choices"][0]["finish_reason"], "stop");
        assert_eq!(
            finish["usage"],
            json!({
                "prompt_tokens": 300, "completion_tokens": 7, "total_tokens": 307,
                "prompt_cache_hit_tokens": 256, "prompt_cache_miss_tokens": 44,
                "prompt_tokens_details": {"cached_tokens": 256},
                "completion_tokens_details": {"reasoning_tokens": 1},
            })
        );
    }
}

#[tokio::test]
async fn reasoning_is_sent_only_when_thinking_is_on() {
    for (fields, thinks) in [
        (json!({}), true),
        (json!({"thinking": {"type": "disabled"}}), false),
        (json!({"reasoning_effort": "none"}), false),
        (
            json!({"thinking": {"type": "enabled"}, "reasoning_effort": "none"}),
            true,
        ),
    ] {
        for stream in [false, true] {
            let reply = MockReply::text("Hi").with_reasoning("Hm");
            let got = play(reply, &with(ask(stream), fields.clone())).await;
            assert_eq!(got.text().contains("reasoning"), thinks, "{fields}");
            if stream && !thinks {
                assert_eq!(
                    got.deltas().await[0],
                    json!({"role": "assistant", "content": ""})
                );
            }
        }
    }
}

#[tokio::test]
async fn an_unstreamed_reply_is_one_object() {
    let reply = MockReply::tool_call("read", "{")
        .with_reasoning("Hm")
        .with_finish_reason("length");
    let got = play(reply, &ask(false)).await;
    assert_eq!(got.headers["content-type"], "application/json");
    let body = got.json();
    let choice = &body["choices"][0];
    assert_eq!(body["object"], "chat.completion");
    assert_eq!(body["usage"]["completion_tokens"], 3);
    assert_eq!(choice["finish_reason"], "length");
    assert_eq!(choice["message"]["content"], "");
    assert_eq!(choice["message"]["reasoning_content"], "Hm");
    assert_eq!(
        choice["message"]["tool_calls"][0]["function"],
        json!({"name": "read", "arguments": "{"})
    );
}

#[tokio::test]
async fn parallel_calls_have_rising_indexes_and_unique_ids() {
    let reply = MockReply::tool_call("a", "").with_tool_call("b", "");
    let mock = MockProvider::start([reply.clone(), reply]).await.unwrap();
    let mut ids = HashSet::new();
    for _ in 0..2 {
        let deltas = receive(post(&mock, &ask(true)).await).await.deltas().await;
        for (index, name) in ["a", "b"].into_iter().enumerate() {
            let call = &deltas[index + 1]["tool_calls"][0];
            assert_eq!(
                (&call["index"], &call["function"]["name"]),
                (&json!(index), &json!(name))
            );
            let id = call["id"]
                .as_str()
                .unwrap()
                .strip_prefix("call_00_")
                .unwrap();
            assert!(id.len() == 24 && id.chars().all(|c| c.is_ascii_alphanumeric()));
            assert!(ids.insert(id.to_owned()));
        }
    }
}

#[tokio::test]
async fn any_text_survives_the_split() {
    for text in ["", " ", "  a  \"b\"\n\ndata: \\ 你好\u{3000}🦀\r\n"] {
        assert_eq!(
            play(MockReply::text(text), &ask(true))
                .await
                .content()
                .await,
            text
        );
    }
    assert_eq!(
        play(MockReply::empty(), &ask(true))
            .await
            .events()
            .await
            .len(),
        3
    );
}

#[tokio::test]
async fn errors_and_raw_bodies_go_out_as_scripted() {
    let got = play(
        MockReply::error(429, "Slow").with_header("retry-after", "3"),
        &ask(true),
    )
    .await;
    assert_eq!(
        (got.status, got.headers["retry-after"].as_bytes()),
        (429, &b"3"[..])
    );
    let error = json!({
        "message": "Slow", "type": "rate_limit_error", "param": null, "code": "invalid_request_error",
    });
    assert_eq!(got.json(), json!({"error": error}));

    let got = play(MockReply::raw(502, "text/html", b"\xff<p>"), &ask(true)).await;
    assert_eq!(
        (got.status, got.frames.concat()),
        (502, b"\xff<p>".to_vec())
    );
    assert_eq!(got.headers["content-type"], "text/html");

    let got = play(
        MockReply::empty().with_header("Content-Type", "a/b"),
        &ask(true),
    )
    .await;
    assert_eq!(
        got.headers
            .get_all("content-type")
            .iter()
            .collect::<Vec<_>>(),
        ["a/b"]
    );
}

#[tokio::test]
async fn a_reply_that_http_cannot_carry_is_a_400_that_says_so() {
    for (reply, part) in [
        (MockReply::error(7, ""), "status"),
        (MockReply::error(101, ""), "status"),
        (MockReply::raw(200, "a\nb", ""), "content type"),
        (MockReply::empty().with_header("a b", ""), "header name"),
        (MockReply::empty().with_header("a", "\n"), "header value"),
    ] {
        let got = play(reply, &ask(true)).await;
        assert_eq!(got.status, 400);
        assert!(got.error_message().ends_with(part));
    }
}

#[tokio::test]
async fn opencode_go_has_cost_frames_and_its_own_envelope() {
    let builder = MockProvider::builder().with_dialect(Dialect::OpenCodeGo);
    let script = [MockReply::empty(), MockReply::error(403, "Opt in")];
    let mock = builder.with_script(script).start().await.unwrap();

    let events = receive(post_with(&mock, SESSION, &ask(true)).await)
        .await
        .events()
        .await;
    let [_role, _finish, before, done, after] = &events[..] else {
        panic!("{events:?}")
    };
    assert_eq!(before["x-opencode-type"], "inference-cost");
    assert_eq!((before.get("id"), &before["choices"]), (None, &json!([])));
    assert_eq!(
        (done, after),
        (&json!("[DONE]"), &json!({"choices": [], "cost": "0"}))
    );

    let got = receive(post_with(&mock, SESSION, &ask(true)).await).await;
    assert_eq!(
        got.json(),
        json!({"type": "error", "error": {"type": "RegionError", "message": "Opt in"}})
    );
}
