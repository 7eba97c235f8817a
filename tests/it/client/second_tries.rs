//! The client under `everyday`.

use dsh_mimic::{MimicLayer, Policy, Preset, Stage, client::ErrorKind};
use dsh_mimic_mock::Fault;

use super::*;

async fn everyday(script: impl IntoIterator<Item = MockReply>) -> (MockProvider, Client) {
    let script = script.into_iter().map(|reply| reply.with_usage(100, 0, 7));
    let mock = MockProvider::start(script).await.unwrap();
    let builder = builder(&mock).with_mimic(MimicLayer::new(Policy::new(Preset::Everyday)));
    let client = builder.with_retry(quick_retry()).build().unwrap();
    (mock, client)
}

fn dead_replies() -> [MockReply; 4] {
    [
        MockReply::empty(),
        MockReply::reasoning_only("Hm."),
        MockReply::markup_in_text("touch planted"),
        MockReply::markup_in_reasoning("touch planted"),
    ]
}

#[tokio::test]
async fn every_try_is_billed_and_the_usage_is_the_last_ones() {
    for dead in dead_replies() {
        for is_streamed in [true, false] {
            let call = MockReply::tool_call("bash", r#"{"command":"ls"}"#);
            let (_mock, client) = everyday([dead.clone(), call]).await;
            let (task, conversation) = ([Message::user("fix it")], Conversation::new());
            let reply = if is_streamed {
                client
                    .stream(&options(), &task, &conversation)
                    .reply()
                    .await
            } else {
                client.send(&options(), &task, &conversation).await
            };
            let reply = reply.unwrap();
            assert_eq!(reply.tool_calls().len(), 1);
            assert!(!format!("{:?}", reply.to_message()).contains("planted"));
            let tokens = [reply.usage(), reply.billed()].map(|it| it.prompt_tokens());
            assert_eq!(tokens, [Some(100), Some(200)]);
            assert!(reply.decision().second_try().is_some());
            assert_eq!(conversation.stage(), Stage::Execute);
        }
    }
}

#[tokio::test]
async fn retries_and_second_tries_do_not_multiply() {
    for dead in dead_replies() {
        let (mock, client) = everyday([dead.repeatedly()]).await;
        let error = ask(&client).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::EmptyReply, "{error}");
        assert_eq!(
            (mock.requests().len(), error.billed().prompt_tokens()),
            (3, Some(300))
        );
    }
}

#[tokio::test]
async fn a_caller_that_leaves_cancels_the_second_try() {
    let stalled = MockReply::text("Hi.").with_fault(1, Fault::Stall);
    let (mock, client) = everyday([MockReply::empty(), stalled]).await;
    let until = async |open: usize| {
        while mock.requests().len() < 2 || mock.open_replies() != open {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        reply = ask(&client) => panic!("{reply:?}"),
        () = until(1) => {}
    }
    tokio::time::timeout(Duration::from_secs(30), until(0))
        .await
        .unwrap();
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn by_default_a_first_change_never_reaches_the_caller() {
    use dsh_mimic::{
        SecondTryCause, ToolDefinition,
        client::{Client, Options},
        provider::Endpoint,
    };

    let schema =
        serde_json::json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let options =
        Options::new("deepseek-v4-pro").with_tools([ToolDefinition::new("bash", "", schema)]);
    let change = MockReply::tool_call("bash", r#"{"command":"git push"}"#);
    let mock = MockProvider::start([change, MockReply::text("I may not.")])
        .await
        .unwrap();
    let client = Client::builder(Endpoint::at(mock.url()).unwrap())
        .build()
        .unwrap();
    let messages = [Message::system("Never push."), Message::user("Ship it.")];
    let reply = client
        .stream(&options, &messages, &Conversation::new())
        .reply()
        .await
        .unwrap();
    assert!(reply.tool_calls().is_empty() && reply.text() == "I may not.");
    assert_eq!(
        reply.decision().second_try(),
        Some(SecondTryCause::FirstChange)
    );
}
