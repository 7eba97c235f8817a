//! A chat that is interrupted, rewound, forked, trimmed and kept in a file.

use dsh_mimic::{Stage, ToolCall, client::Chat};

use super::*;

fn calls(ids: &[&str]) -> Message {
    let calls = ids.iter().map(|id| ToolCall::new(*id, "bash", "{}"));
    Message::assistant("calls")
        .with_reasoning("hm")
        .with_tool_calls(calls)
}

fn result(id: &str) -> Message {
    Message::tool_result(id, id)
}

fn chat_of(messages: &[Message]) -> Chat {
    Chat::from_parts(
        crate::support::conversation_in("execute"),
        messages.to_vec(),
    )
}

fn outline(messages: &[Message]) -> Vec<String> {
    let first_words = messages
        .iter()
        .map(|it| it.text().split(' ').next().unwrap().to_owned());
    first_words.collect()
}

#[tokio::test]
async fn calls_with_no_result_are_listed_and_then_answered_as_interrupted() {
    let (mock, client) = start([MockReply::error(500, "x"), MockReply::text("ok")]).await;
    let history = [
        Message::user("go"),
        calls(&["old"]),
        Message::user("on"),
        calls(&["a", "b", "c"]),
        result("a"),
    ];
    let mut chat = chat_of(&history);
    let ids: Vec<_> = chat
        .unanswered_calls()
        .iter()
        .map(|call| call.id())
        .collect();
    assert_eq!(ids, ["old", "b", "c"]);

    let input = [result("c"), Message::user("well?")];
    chat.send(&client, &options(), &input).await.unwrap_err();
    assert_eq!(chat.messages(), history);
    chat.send(&client, &options(), &input).await.unwrap();
    assert_eq!(
        outline(chat.messages()),
        [
            "go", "calls", "This", "on", "calls", "a", "c", "This", "well?", "ok"
        ]
    );
    assert!(chat.messages()[7].text().contains("may have run"));
    assert!(chat.unanswered_calls().is_empty() && mock.requests()[1].refusal().is_none());
}

#[tokio::test]
async fn a_rewind_to_the_first_turn_bootstraps_again_and_a_fork_is_apart() {
    let (mock, client) = start(vec![MockReply::text("ok"); 4]).await;
    let mut chat = Chat::new();
    chat.messages_mut().push(Message::system("Rules."));
    for text in ["1", "2"] {
        chat.send(&client, &options(), &[Message::user(text)])
            .await
            .unwrap();
    }
    let mut fork = chat.fork();
    assert_ne!(fork.conversation().id(), chat.conversation().id());

    assert!(chat.rewind(2).is_empty());
    assert_eq!(outline(&chat.rewind(1)), ["2", "ok"]);
    assert_eq!(
        (chat.turns(), chat.conversation().stage()),
        (1, Stage::Execute)
    );
    let first = chat.rewind(0);
    assert_eq!(outline(chat.messages()), ["Rules."]);
    chat.send(&client, &options(), &first[..1]).await.unwrap();
    fork.send(&client, &options(), &[Message::user("3")])
        .await
        .unwrap();

    let requests = mock.requests();
    assert_eq!(requests[2].body(), requests[0].body());
    assert_eq!(
        (requests[3].tool_names(), fork.turns()),
        (vec!["read".into(), "bash".into()], 3)
    );
}

#[test]
fn a_rewind_leaves_an_exempt_chat_exempt() {
    let mut chat = Chat::from_parts(
        Conversation::native(),
        vec![Message::user("1"), calls(&["a"])],
    );
    chat.rewind(0);
    assert_eq!(chat.conversation().stage(), Stage::Native);
}

#[test]
fn trimming_drops_whole_turns_and_then_whole_steps() {
    let history = [
        Message::system("Rules."),
        Message::user("1"),
        calls(&["a"]),
        result("a"),
        Message::user("2"),
        calls(&["b", "c"]),
        result("b"),
        result("c"),
        calls(&["d"]),
        result("d"),
    ];
    for limit in 0..12 {
        let mut chat = chat_of(&history);
        let dropped = chat.trim(limit);
        let kept = match limit {
            9.. => "Rules. 1 calls a 2 calls b c calls d",
            6.. => "Rules. 2 calls b c calls d",
            _ => "Rules. 2 calls d",
        };
        assert_eq!(outline(chat.messages()).join(" "), kept, "{limit}");
        assert_eq!(dropped.len() + chat.messages().len(), history.len());
    }
    assert!(Chat::new().trim(0).is_empty());
}

#[tokio::test]
async fn a_chat_goes_to_a_file_and_back() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("chat.json");
    assert!(Chat::open(&file).await.unwrap().messages().is_empty());
    let chat = chat_of(&[Message::user("路"), calls(&["a"])]);
    for saved in [&Chat::new(), &chat] {
        saved.save(&file).await.unwrap();
    }
    assert_eq!(Chat::open(&file).await.unwrap().messages(), chat.messages());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);

    std::fs::write(&file, "{").unwrap();
    assert!(
        Chat::open(&file)
            .await
            .unwrap_err()
            .to_string()
            .contains("chat.json: EOF")
    );
    let error = chat
        .save(folder.path().join("no/chat.json"))
        .await
        .unwrap_err();
    assert!(error.to_string().contains("no/chat.json"));
}

#[tokio::test]
async fn a_late_result_goes_to_its_call() {
    let (_mock, client) = start([MockReply::text("ok")]).await;
    let history = [
        Message::user("go"),
        calls(&["a", "b", "c"]),
        Message::user("on"),
        result("a"),
    ];
    let mut chat = chat_of(&history);
    assert_eq!(chat.unanswered_calls().len(), 2);
    let input = [Message::user("well?"), result("b")];
    chat.send(&client, &options(), &input).await.unwrap();
    assert_eq!(
        outline(chat.messages()).join(" "),
        "go calls a b This on well? ok"
    );

    let mut chat = chat_of(&history);
    chat.trim(2);
    assert_eq!(outline(chat.messages()), ["on"]);
}

#[tokio::test]
async fn calls_that_share_an_id_do_not_block_the_chat() {
    let call = |index| {
        let function = serde_json::json!({"name": "read", "arguments": "{}"});
        serde_json::json!({"index": index, "id": "same", "type": "function", "function": function})
    };
    let message = serde_json::json!({"role": "assistant", "tool_calls": [call(0), call(1)]});
    let body =
        serde_json::json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]});
    let twins = MockReply::raw(200, "application/json", body.to_string());
    let (_mock, client) = start([twins, MockReply::text("ok")]).await;
    let mut chat = chat_of(&[Message::user("go")]);
    let reply = chat.send(&client, &options(), &[]).await.unwrap();
    let ids: Vec<_> = reply.tool_calls().iter().map(ToolCall::id).collect();
    assert!(ids[0] == "same" && ids[1] != "same");
    let results = [result(ids[0]), result(ids[1])];
    chat.send(&client, &options(), &results).await.unwrap();
}

#[cfg(unix)]
#[tokio::test]
async fn a_save_goes_through_a_symlink() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["chat.json", "latest.json"].map(|name| folder.path().join(name));
    Chat::new().save(&file).await.unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    chat_of(&[Message::user("1")]).save(&link).await.unwrap();
    assert_eq!(Chat::open(&file).await.unwrap().turns(), 1);
}
