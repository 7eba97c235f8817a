//! The reasoning memory under async-openai: branches, its limit, and its saved form.

use async_openai::{Client, config::OpenAIConfig};
use dsh_mimic::{Conversation, Provider, adapters::ReasoningMemory};
use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::{Value, json};

use super::openai::{attached, last_reasoning, script, turn};
use crate::support::*;

const SAVED: &str = include_str!("../../fixtures/reasoning-1.json");

/// A client whose mock plays `script`, and then always answers.
async fn playing(
    script: impl IntoIterator<Item = MockReply>,
    conversation: &Conversation,
) -> (MockProvider, Client<OpenAIConfig>) {
    let mock = MockProvider::builder().with_script(script);
    let mock = mock.with_responder(|_| MockReply::text("x"));
    let mock = mock.start().await.unwrap();
    let client = attached(&mock, Provider::DeepSeek, conversation);
    (mock, client)
}

async fn after_turns(client: &Client<OpenAIConfig>, mut body: Value, count: usize) -> Value {
    for _ in 0..count {
        turn(client, &mut body, false).await.unwrap();
    }
    body
}

fn done(reasoning: impl Into<String>) -> MockReply {
    MockReply::text("Done.").with_reasoning(reasoning)
}

fn task(text: &str) -> Value {
    let mut body = first_request();
    body["messages"][1]["content"] = text.into();
    body
}

#[tokio::test]
async fn a_shorter_branch_does_not_erase_a_longer_ones() {
    let (mock, client) = playing(script(), &Conversation::new()).await;
    let short = after_turns(&client, first_request(), 1).await;
    let long = after_turns(&client, short.clone(), 2).await;
    after_turns(&client, short, 2).await;
    after_turns(&client, long, 1).await;
    assert_eq!(last_reasoning(&mock), ["one", "two", "three"]);
}

#[tokio::test]
async fn equal_replies_to_equal_messages_stay_with_their_own_branch() {
    let script = ["a1", "a2", "b1", "b2"].map(done);
    let (mock, client) = playing(script, &Conversation::new()).await;
    // Tasks of one length get the same follow-up messages.
    let a = after_turns(&client, task("a"), 2).await;
    let b = after_turns(&client, task("b"), 2).await;
    assert_eq!(a["messages"][3], b["messages"][3]);
    after_turns(&client, b, 1).await;
    assert_eq!(last_reasoning(&mock), ["b1", "b2"]);
    after_turns(&client, a, 1).await;
    assert_eq!(last_reasoning(&mock), ["a1", "a2"]);
}

#[tokio::test]
async fn a_regenerated_reply_with_the_same_words_has_its_new_reasoning() {
    let (mock, client) = playing(["old", "new"].map(done), &Conversation::new()).await;
    after_turns(&client, first_request(), 1).await;
    after_turns(&client, first_request(), 2).await;
    assert_eq!(last_reasoning(&mock), ["new"]);
}

#[tokio::test]
async fn past_the_limit_the_branch_unused_for_longest_is_forgotten() {
    let conversation = Conversation::new();
    let script = ["a", "b", "c"].map(|name| {
        let message = json!({"content": name, "role": "assistant", "reasoning_content": name.repeat(3 << 20)});
        let choice = json!({"index": 0, "message": message, "finish_reason": "stop"});
        let reply = json!({"id": "r", "object": "chat.completion", "created": 0, "model": MODEL, "choices": [choice]});
        MockReply::raw(200, "application/json", reply.to_string())
    });
    let (_mock, client) = playing(script, &conversation).await;
    let a = after_turns(&client, task("a"), 1).await;
    after_turns(&client, task("b"), 1).await;
    after_turns(&client, task("c"), 1).await;
    after_turns(&client, a, 1).await;
    after_turns(&client, task("d"), 1).await;

    let saved = json!(ReasoningMemory::of(&conversation));
    let replies = saved["replies"].as_array().unwrap().iter();
    let kept: String = replies
        .filter_map(|reply| reply["reasoning"].as_str()?.get(..1))
        .collect();
    assert_eq!(kept, "ac");
}

#[tokio::test]
async fn a_resume_has_its_reasoning_only_if_the_memory_is_restored() {
    let conversation = Conversation::new();
    let (mock, client) = playing(script(), &conversation).await;
    let body = after_turns(&client, first_request(), 3).await;
    let handle = serde_json::to_string(&conversation).unwrap();
    let memory = serde_json::to_string(&ReasoningMemory::of(&conversation)).unwrap();
    assert!(!handle.contains("three"));

    let resumed = handle.parse().unwrap();
    let client = attached(&mock, Provider::DeepSeek, &resumed);
    after_turns(&client, body.clone(), 1).await;
    assert_eq!(last_reasoning(&mock), ["", "", ""]);

    let memory: ReasoningMemory = memory.parse().unwrap();
    memory.restore_to(&resumed);
    after_turns(&client, body, 1).await;
    assert_eq!(last_reasoning(&mock), ["one", "two", "three"]);
    assert_eq!(format!("{memory:?}"), "ReasoningMemory { replies: 3 }");
}

#[tokio::test]
async fn schema_1_opens_however_it_was_saved() {
    let call =
        json!({"id": "c1", "type": "function", "function": {"name": "bash", "arguments": "{}"}});
    let mut body = first_request();
    body["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "c1", "content": "a.rs"}),
        json!({"role": "assistant", "content": "Done."}),
        json!({"role": "user", "content": "Again."}),
        json!({"role": "assistant", "content": "Done."}),
        json!({"role": "user", "content": "Thanks."}),
    ]);
    let from_notepad = format!("\u{feff}{}", SAVED.replace('\n', "\r\n"));
    for saved in [SAVED, &from_notepad] {
        let conversation = Conversation::new();
        let memory: ReasoningMemory = saved.parse().unwrap();
        memory.restore_to(&conversation);
        memory.restore_to(&conversation);
        assert_eq!(
            json!(ReasoningMemory::of(&conversation)),
            SAVED.parse::<Value>().unwrap()
        );
        let (mock, client) = playing([], &conversation).await;
        after_turns(&client, body.clone(), 1).await;
        assert_eq!(
            last_reasoning(&mock),
            ["List it.", "Only one.", "再看一次。"]
        );
    }
}

#[test]
fn another_file_is_refused_with_its_cause() {
    let handle = serde_json::to_string(&Conversation::new()).unwrap();
    for (saved, cause) in [
        (r#"{"schema":2,"replies":{}}"#, "unknown schema 2"),
        (&handle, "missing field `replies`"),
        (&SAVED.replace("first_call", "call"), "a `key` must hold"),
        (
            &SAVED.replace(r#"history": ""#, r#"history": "0"#),
            "32 hex digits",
        ),
        ("7", "a saved reasoning memory"),
    ] {
        let error = saved.parse::<ReasoningMemory>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn one_users_reasoning_never_reaches_anothers_chat() {
    let call = |id: &str| json!({"id": id, "type": "function", "function": {"name": "bash", "arguments": "{}"}});
    for reply in [
        json!({"role": "assistant", "content": "Done."}),
        json!({"role": "assistant", "tool_calls": [call("call_0")]}),
    ] {
        let mut message = reply.clone();
        message["reasoning_content"] = "Ann's PIN is 1234.".into();
        let choice = json!({"index": 0, "message": message, "finish_reason": "stop"});
        let whole = json!({"id": "r", "object": "chat.completion", "created": 0, "model": MODEL, "choices": [choice]});
        let script = [MockReply::raw(200, "application/json", whole.to_string())];
        let (mock, client) = playing(script, &Conversation::new()).await;

        // Both say the same thing last, and get the same reply.
        let chat_of = |name: &str| {
            let mut body = task("Yes.");
            body["messages"][0]["content"] = format!("You help {name}.").into();
            body
        };
        let mut bobs = after_turns(&client, chat_of("Ann"), 1).await;
        bobs["messages"][0] = chat_of("Bob")["messages"][0].clone();
        after_turns(&client, bobs, 1).await;
        assert_eq!(last_reasoning(&mock), [""]);
    }
}
