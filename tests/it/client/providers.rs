//! The shapes that real providers send, and the headers that they ask for.

use dsh_mimic::client::{Chat, ErrorKind::*, FinishReason};
use serde_json::{Value, json};

use super::*;
use crate::support::chunk;

fn whole(choice: Value) -> MockReply {
    MockReply::raw(
        200,
        "application/json",
        json!({"choices": [choice]}).to_string(),
    )
}

fn call(arguments: &str) -> Value {
    json!([{"index": 0, "id": "a", "function": {"name": "bash", "arguments": arguments}}])
}

#[tokio::test]
async fn a_cut_call_is_never_offered() {
    let (mock, client) = start([]).await;
    for (arguments, finish, native, is_transient) in [
        (r#"{"command":"rm -r /tm"#, "tool_calls", "length", false),
        ("", "tool_calls", "max_output_tokens", false),
        ("{}", "stop", "MAX_TOKENS", false),
        (r#"{"command":"rm -r /tm"#, "tool_calls", "", true),
        (r#" {"command":"ls""#, "", "", true),
    ] {
        for text in ["", "On it."] {
            mock.push(whole(json!({
                "message": {"content": text, "tool_calls": call(arguments)},
                "finish_reason": finish, "native_finish_reason": native,
            })));
        }
        let error = ask(&client).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.is_transient()),
            (EmptyReply, is_transient)
        );
        let reply = ask(&client).await.unwrap();
        assert_eq!(
            (reply.finish_reason(), reply.tool_calls()),
            (FinishReason::Length, &[][..])
        );
    }
    // Arguments that are wrong and not cut are the tool's to answer.
    mock.push(MockReply::tool_call("bash", "{command}"));
    assert_eq!(ask(&client).await.unwrap().tool_calls().len(), 1);
}

#[tokio::test]
async fn refusals_and_filters_keep_their_text_and_are_not_retried() {
    let streamed = chunk(json!({"content": "", "refusal": "I can"}), None)
        + &chunk(json!({"refusal": "not."}), Some("stop"));
    let refused = |finish| whole(json!({"message": {"refusal": "No."}, "finish_reason": finish}));
    let (mock, client) = start([]).await;
    for (reply, says, text) in [
        (events(streamed), "I cannot.", "I cannot."),
        (refused("stop"), "No.", "No."),
        (refused("content_filter"), "No.", "No."),
        (
            MockReply::text("Well,").with_finish_reason("content_filter"),
            "content_filter",
            "Well,",
        ),
        (
            MockReply::error(400, "Content Exists Risk"),
            "Content Exists Risk",
            "",
        ),
    ] {
        mock.push(reply);
        let error = ask(&client).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.text(), error.is_transient()),
            (Filtered, text, false)
        );
        assert!(error.message().contains(says), "{error}");
    }
}

#[tokio::test]
async fn openrouters_cause_and_class_reach_the_error() {
    let nested = json!({"error": {"message": "too long", "code": "context_length_exceeded"}});
    let (mock, client) = start([]).await;
    for (status, metadata, kind, message) in [
        (
            429,
            json!({"provider_name": "Host", "raw": "slow down"}),
            RateLimit,
            "Failed (Host): slow down",
        ),
        (
            400,
            json!({"raw": nested.to_string()}),
            ContextTooLong,
            "Failed: too long",
        ),
        (
            400,
            json!({"raw": nested}),
            ContextTooLong,
            "Failed: too long",
        ),
        (
            502,
            json!({"error_type": "context_length_exceeded"}),
            ContextTooLong,
            "Failed",
        ),
        (
            403,
            json!({"error_type": "content_policy_violation"}),
            Filtered,
            "Failed",
        ),
        (
            200,
            json!({"error_type": "rate_limit_exceeded", "raw": KEY}),
            RateLimit,
            "Failed: [key]",
        ),
        (
            404,
            json!({"error_type": "unmapped", "raw": null}),
            BadRequest,
            "Failed",
        ),
    ] {
        let body = json!({"error": {"message": "Failed", "code": status, "metadata": metadata}});
        mock.push(MockReply::raw(status, "application/json", body.to_string()));
        let error = ask(&client).await.unwrap_err();
        assert_eq!((error.kind(), error.message()), (kind, message));
    }
}

#[tokio::test]
async fn pass_back_fields_survive_saving_and_reach_the_next_request() {
    let text = "reasoning.text";
    let details = json!([
        {"type": text, "index": 0, "text": "We need ls.", "signature": "one"},
        {"type": text, "index": 0, "text": "Yes.", "signature": "two"},
        {"type": "reasoning.summary", "index": 1, "summary": "List it."},
        {"type": "reasoning.encrypted", "index": 1, "data": "AA"},
        {"type": "reasoning.encrypted", "index": 1, "data": "BB"},
    ]);
    let steps = json!([{"index": 0, "calls": [{"id": "s"}]}, {"index": 1, "calls": []}]);
    let calls = call(r#"{"command":"ls"}"#);
    let deltas = [
        json!({"reasoning_details": [{"type": text, "index": 0, "text": "We need", "signature": ""}]}),
        json!({"reasoning_details": [{"type": text, "index": 0, "text": " ls.", "signature": null}]}),
        json!({"reasoning_details": [{"type": text, "index": 0, "signature": "one"}, details[1]]}),
        json!({"reasoning_details": [{"type": "reasoning.summary", "index": 1, "summary": "List"}]}),
        json!({"reasoning_details": [{"type": "reasoning.summary", "index": 1, "summary": " it."}]}),
        json!({"reasoning_details": [], "server_tool_calls": [steps[0]]}),
        json!({"reasoning_details": [details[3], details[4]], "content": "So:", "tool_calls": calls}),
    ];
    let streamed = deltas.map(|delta| chunk(delta, None)).concat()
        + &chunk(json!({"server_tool_calls": steps}), Some("tool_calls"));
    let message =
        json!({"reasoning_details": details, "server_tool_calls": steps, "tool_calls": calls});

    for first in [events(streamed), whole(json!({"message": message}))] {
        let (mock, client) = start([first, MockReply::text("Done.")]).await;
        let mut chat = Chat::new();
        let turn = chat.stream(&client, &options(), &[Message::user("x")]);
        turn.reply().await.unwrap();
        let mut chat: Chat = serde_json::to_string(&chat).unwrap().parse().unwrap();
        chat.send(&client, &options(), &[Message::tool_result("a", "ok")])
            .await
            .unwrap();

        let request = mock.requests()[1].json();
        let mut messages = request["messages"].as_array().unwrap().iter();
        let sent = messages.find(|sent| sent["role"] == "assistant").unwrap();
        assert_eq!(
            (&sent["reasoning_details"], &sent["server_tool_calls"]),
            (&details, &steps)
        );
    }
}

#[tokio::test]
async fn a_reply_has_its_id_and_the_model_that_answered() {
    let opening = json!({"id": "", "model": "", "choices": []});
    let reply = json!({"id": "gen-1", "model": "other", "choices": [{"delta": {"content": "hi"}}]});
    let streamed = format!("data: {opening}\n\ndata: {reply}\n\ndata: [DONE]\n\n");
    let (_mock, client) = start([events(streamed), events(reply.to_string())]).await;
    for _ in 0..2 {
        let reply = ask(&client).await.unwrap();
        assert_eq!((reply.id(), reply.model()), ("gen-1", "other"));
    }
}

#[tokio::test]
async fn headers_are_sent_hidden_and_checked() {
    let (mock, client) = start([MockReply::text("Done.")]).await;
    let (task, conversation) = ([Message::user("x")], Conversation::new());
    let titled = options()
        .with_header("x-title", "old")
        .with_header("X-Title", "my-bot");
    client.send(&titled, &task, &conversation).await.unwrap();
    assert_eq!(mock.requests()[0].header("x-title"), Some("my-bot"));
    assert!(!format!("{titled:?}").contains("my-bot"));

    for (name, value) in [
        ("x-a", "b\r\nx-c: d"),
        ("x a", "b"),
        ("content-length", "1"),
    ] {
        let options = options().with_header(name, value);
        let error = client
            .send(&options, &task, &conversation)
            .await
            .unwrap_err();
        assert!(
            error.kind() == Setup && error.message().contains(name),
            "{error}"
        );
    }
}
