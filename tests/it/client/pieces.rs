//! A call, shown as it is written.

use dsh_mimic::client::Event;
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use super::*;
use crate::support::chunk;

fn fragments(fragments: Value) -> String {
    let fragments = fragments.as_array().unwrap().iter();
    let body: String = fragments
        .map(|call| chunk(json!({"tool_calls": [call]}), None))
        .collect();
    body.replace("HIGH", r"\ud83d").replace("LOW", r"\ude00")
}

async fn shown(script: impl IntoIterator<Item = MockReply>) -> String {
    let mock = MockProvider::start(script).await.unwrap();
    let client = builder(&mock).with_retry(quick_retry()).build().unwrap();
    let options = options().with_call_pieces(true);
    let stream = client.stream(&options, &[Message::user("x")], &Conversation::native());
    let shown = stream.map_ok(|event| match event {
        Event::ToolCallStart {
            index, id, name, ..
        } => format!("<{index} {id} {name}>"),
        Event::ToolCallArguments { index, text, .. } => format!("({index} {text})"),
        Event::ToolCall(call) => format!("[{} {}]", call.id(), call.arguments()),
        Event::Retry { .. } => " again ".into(),
        _ => ".".into(),
    });
    shown.try_collect().await.unwrap()
}

#[tokio::test]
async fn pieces_follow_their_start_and_split_no_character() {
    let body = fragments(json!([
        {"index": 0, "id": "a", "function": {"arguments": "{\"p\":"}},
        {"index": 0, "function": {"name": "read", "arguments": "\"HIGH"}},
        {"index": 1, "id": "b", "function": {"name": "bash", "arguments": ""}},
        {"index": 0, "function": {"arguments": "LOW\"}"}},
        {"index": 1, "function": {"arguments": "{}"}},
    ]));
    assert_eq!(
        shown([events(body + &chunk(json!({}), Some("tool_calls")))]).await,
        r#"<0 a read>(0 {"p":")<1 b bash>(0 😀"})(1 {})[a {"p":"😀"}][b {}]."#
    );
}

#[tokio::test]
async fn a_call_that_is_cut_after_it_was_shown_is_retried() {
    let call = |id, arguments| {
        fragments(
            json!([{"index": 0, "id": id, "function": {"name": "read", "arguments": arguments}}]),
        )
    };
    let whole = call("b", "{}") + &chunk(json!({}), Some("tool_calls"));
    assert_eq!(
        shown([events(call("a", "{")), events(whole)]).await,
        "<0 a read>(0 {) again <0 b read>(0 {})[b {}]."
    );
}
