//! The summary says only what is so.

use super::{everyday::with_no_preset, *};
use crate::support::first_request;

async fn summary_of(requests: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let mock = mock().await;
    let running = with_no_preset(&mock, "--preset anchor").await;
    for (path, body) in requests {
        send(
            http::Request::post(running.variable("OPENAI_BASE_URL") + path),
            body,
        )
        .await;
    }
    running.finish().await.stderr
}

fn task(content: impl Into<Value>) -> (&'static str, Value) {
    let mut request = first_request();
    request["messages"][1]["content"] = content.into();
    ("/chat/completions", request)
}

#[tokio::test]
async fn the_users_own_task_is_never_called_context() {
    let summary = summary_of([
        task("<skill name=\"review\">\nRead the diff.\n</skill>\n\nOf main."),
        task("<command-message>review</command-message>\n<command-args>main</command-args>\nRead the diff."),
    ])
    .await;
    assert!(
        summary.contains("looks exact") && !summary.contains("context_tags"),
        "{summary}"
    );
}

#[tokio::test]
async fn every_conversation_counts_for_exactness_and_not_the_last_alone() {
    let summary = summary_of([
        task("<ide_state>a</ide_state>\nGo."),
        task("Go."),
        task("Go."),
    ])
    .await;
    assert!(
        summary.contains("not exact in 1 of the 3: <ide_state>")
            && !summary.contains("looks exact"),
        "{summary}"
    );
}

#[tokio::test]
async fn a_web_search_lacks_no_shell() {
    let tools = json!([{"type": "web_search_20250305", "name": "web_search"}]);
    let search = json!({"model": "deepseek-v4-pro", "tools": tools, "messages": [{"role": "user", "content": "Rust"}]});
    let summary = summary_of([task("Go."), ("/v1/messages", search)]).await;
    assert!(!summary.contains("no shell tool"), "{summary}");
}

#[tokio::test]
async fn requests_in_another_format_did_come() {
    let summary = summary_of([("/completions", json!({"prompt": "Go."}))]).await;
    assert!(
        summary.contains("passed untouched") && !summary.contains("no request"),
        "{summary}"
    );
}

#[tokio::test]
async fn an_image_that_the_model_cannot_see_is_mentioned_once() {
    let image =
        || task(json!([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]));
    assert_eq!(
        summary_of([image(), image()])
            .await
            .matches("an image was sent")
            .count(),
        1
    );
    let speaks_of_one = task(r#"Parse {"type":"image","image_url":1}."#);
    assert!(!summary_of([speaks_of_one]).await.contains("an image"));
}
