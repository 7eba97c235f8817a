//! A chat's history and stage.

use dsh_mimic::{Stage, client::Chat};
use dsh_mimic_mock::{Dialect, Fault};
use futures_util::StreamExt;

use super::*;
use crate::support::PERSONA;

#[tokio::test]
async fn a_chat_resumes_in_the_middle_of_a_tool_loop() {
    let script = [
        MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("We need a listing."),
        MockReply::text("Done."),
    ];
    let mock = MockProvider::builder()
        .with_dialect(Dialect::OpenCodeGo)
        .with_script(script);
    let mock = mock.start().await.unwrap();
    let endpoint = Endpoint::at(mock.url())
        .unwrap()
        .with_provider(Provider::OpenCodeGo);
    let client = builder_at(endpoint).build().unwrap();

    let mut chat = Chat::new();
    let opening = [Message::system("Never push."), Message::user("fix it")];
    let reply = chat
        .stream(&client, &options(), &opening)
        .reply()
        .await
        .unwrap();
    let mut resumed: Chat = serde_json::from_str(&serde_json::to_string(&chat).unwrap()).unwrap();
    assert_eq!(resumed.messages(), chat.messages());
    assert_eq!(resumed.conversation().stage(), Stage::Execute);

    let result = Message::tool_result(reply.tool_calls()[0].id(), "a.rs");
    resumed.send(&client, &options(), &[result]).await.unwrap();
    let requests = mock.requests();
    assert_eq!(requests[1].tool_names(), ["read", "bash"]);
    assert_eq!(requests[1].json()["messages"][0]["content"], PERSONA);
    assert_eq!(
        requests[1].json()["messages"][2]["reasoning_content"],
        "We need a listing."
    );
    assert!(
        requests
            .iter()
            .all(|r| r.header("x-opencode-session") == Some(chat.conversation().id()))
    );
    assert_eq!(resumed.messages().len(), 5);
}

#[tokio::test]
async fn a_failed_or_dropped_turn_changes_nothing() {
    let text = || MockReply::text("one two three");
    let (mock, client) = start([
        MockReply::error(500, "x"),
        text().with_fault(2, Fault::Cut),
        text(),
        text(),
    ])
    .await;
    let mut chat = Chat::new();
    let before = serde_json::to_string(&chat).unwrap();
    let task = || [Message::user("fix it")];

    chat.send(&client, &options(), &task()).await.unwrap_err();
    chat.stream(&client, &options(), &task())
        .reply()
        .await
        .unwrap_err();
    // By its last word the layer has read the finish too.
    assert_eq!(
        chat.stream(&client, &options(), &task())
            .take(3)
            .count()
            .await,
        3
    );
    assert_eq!(serde_json::to_string(&chat).unwrap(), before);

    chat.send(&client, &options(), &task()).await.unwrap();
    assert_eq!(
        mock.requests()[3].tool_names(),
        ["bash", "str_replace_editor"]
    );
    assert_eq!(
        (chat.messages().len(), chat.conversation().stage()),
        (2, Stage::Execute)
    );
}

#[test]
fn a_saved_chat_of_an_unknown_schema_is_refused() {
    let error = serde_json::from_str::<Chat>(r#"{"schema":2,"turns":[]}"#).unwrap_err();
    assert!(error.to_string().contains("unknown schema 2"));
}
