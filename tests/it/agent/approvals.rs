//! A call that waits for a person.

use std::{future::ready, path::Path};

use dsh_mimic::{
    ToolCall,
    agent::{Error, Outcome},
    tools::Approval,
};

use super::*;

fn asking_before_pay(mock: &MockProvider) -> (Agent, Arc<Mutex<Vec<String>>>) {
    let (toolbox, ran) = toolbox();
    let review = async |call: ToolCall| {
        if call.arguments().contains("pay") {
            Approval::Wait
        } else {
            Approval::Allow
        }
    };
    (agent(mock, toolbox.with_review(review)), ran)
}

/// Gives the id of the call that waits.
async fn start(agent: &Agent, file: &Path) -> String {
    let mut chat = Chat::new();
    let outcome = agent
        .run(&mut chat, "Go.")
        .with_save(|chat| chat.save(file))
        .await
        .unwrap();
    assert_eq!(outcome.end(), End::Waiting);
    outcome.waiting_call().unwrap().id().into()
}

async fn decide(
    agent: &Agent,
    mut chat: Chat,
    file: &Path,
    id: &str,
    approval: Approval,
) -> Result<Outcome, Error> {
    let task = agent.resume(&mut chat).with_approval(id, approval);
    task.with_save(|chat| chat.save(file)).await
}

#[tokio::test]
async fn another_process_decides_and_the_later_calls_follow() {
    for (approval, expected) in [
        (Approval::Allow, &["a", "pay", "c"][..]),
        (
            Approval::Change(r#"{"command":"pay less"}"#.into()),
            &["a", "pay less", "c"],
        ),
        (Approval::Deny("No.".into()), &["a", "c"]),
    ] {
        let script = [calling(&["a", "pay", "c"]), MockReply::text("Done.")];
        let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
        let (agent, ran) = asking_before_pay(&mock);
        let id = start(&agent, &file).await;

        let mut chat = Chat::open(&file).await.unwrap();
        assert_eq!(agent.resume(&mut chat).await.unwrap().end(), End::Waiting);
        assert_eq!((ran.lock().unwrap().len(), mock.requests().len()), (1, 1));
        let outcome = decide(&agent, chat, &file, &id, approval).await.unwrap();
        assert_eq!((outcome.text(), outcome.waiting_call()), ("Done.", None));
        assert_eq!(*ran.lock().unwrap(), expected);
    }
}

#[tokio::test]
async fn only_the_first_decision_counts_even_from_a_stale_copy() {
    for (first, runs) in [(Approval::Allow, 1), (Approval::Deny("No.".into()), 0)] {
        let script = [calling(&["pay"]), MockReply::text("Done.")];
        let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
        let (agent, ran) = asking_before_pay(&mock);
        let id = start(&agent, &file).await;
        let open = async || Chat::open(&file).await.unwrap();
        let stale = open().await;
        decide(&agent, open().await, &file, &id, first)
            .await
            .unwrap();

        let saved = json!(open().await);
        for (chat, said) in [(open().await, "does not wait"), (stale, "already decided")] {
            let error = decide(&agent, chat, &file, &id, Approval::Allow)
                .await
                .unwrap_err();
            assert!(error.to_string().contains(said), "{error}");
        }
        assert_eq!(json!(open().await), saved);
        assert_eq!(ran.lock().unwrap().len(), runs);
    }
}

#[tokio::test]
async fn a_new_message_overtakes_the_call_but_only_once_it_is_answered() {
    let script = [
        calling(&["pay", "b"]),
        MockReply::error(402, "No balance"),
        MockReply::text("Fine."),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let ((agent, ran), mut chat) = (asking_before_pay(&mock), Chat::new());
    agent.run(&mut chat, "Go.").await.unwrap();
    agent.run(&mut chat, "Never mind.").await.unwrap_err();
    assert!(chat.waiting_call().is_some());
    agent.run(&mut chat, "Never mind.").await.unwrap();
    assert!(chat.waiting_call().is_none() && ran.lock().unwrap().is_empty());
    assert!(
        texts(&chat, Role::Tool)
            .iter()
            .all(|it| it.contains("did not run"))
    );
}

#[tokio::test]
async fn a_stored_open_task_goes_on() {
    let saved = include_str!("../../fixtures/chat-task-1.json");
    let mut chat: Chat = saved.parse().unwrap();
    assert_eq!(serde_json::to_string(&chat).unwrap(), saved.trim_end());
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let (agent, ran) = asking_before_pay(&mock);
    let overtaken = agent.resume(&mut chat).with_approval("c1", Approval::Allow);
    assert!(overtaken.await.is_err());
    assert_eq!(agent.resume(&mut chat).await.unwrap().text(), "Done.");
    assert_eq!(texts(&chat, Role::User), ["Go.", "Hurry."]);
    assert!(
        texts(&chat, Role::Tool)[0].contains("waited for approval")
            && ran.lock().unwrap().is_empty()
    );

    let later = saved.replace(r#""task":{"schema":1"#, r#""task":{"schema":2"#);
    assert!(
        later
            .parse::<Chat>()
            .unwrap_err()
            .to_string()
            .contains("unknown schema 2")
    );
}

#[tokio::test]
async fn a_toolbox_alone_runs_no_call_that_waits() {
    let (toolbox, ran) = toolbox();
    let toolbox = toolbox.with_review(async |_| Approval::Wait);
    let outputs = toolbox
        .run(&[ToolCall::new("1", "bash", r#"{"command":"a"}"#)])
        .await;
    assert!(outputs[0].is_error() && ran.lock().unwrap().is_empty());
}

#[tokio::test]
async fn an_approval_counts_for_no_later_call_with_its_id_and_for_no_fork() {
    let pay = |command: &str| {
        let function =
            json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
        let delta = json!({"tool_calls": [{"index": 0, "id": "call_0", "function": function}]});
        let stream = crate::support::chunk(delta, Some("tool_calls")) + "data: [DONE]\n\n";
        MockReply::raw(200, "text/event-stream", stream)
    };
    let script = [pay("pay 1"), pay("pay 9999"), MockReply::text("Done.")];
    let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
    let (agent, ran) = asking_before_pay(&mock);
    let id = start(&agent, &file).await;
    let open = async || Chat::open(&file).await.unwrap();
    assert_eq!(open().await.fork().waiting_call(), None);

    let next = decide(&agent, open().await, &file, &id, Approval::Allow)
        .await
        .unwrap();
    decide(&agent, open().await, &file, &id, Approval::Allow)
        .await
        .unwrap_err();
    assert_eq!(*ran.lock().unwrap(), ["pay 1"]);
    let id = next.waiting_call().unwrap().id();
    decide(&agent, open().await, &file, id, Approval::Allow)
        .await
        .unwrap();
    assert_eq!(*ran.lock().unwrap(), ["pay 1", "pay 9999"]);
}

#[tokio::test]
async fn a_copy_from_the_wait_can_neither_bring_it_back_nor_say_that_the_call_did_not_run() {
    let script = [calling(&["pay"]), MockReply::text("Done.")];
    let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
    let (agent, _) = asking_before_pay(&mock);
    let id = start(&agent, &file).await;
    let open = async || Chat::open(&file).await.unwrap();
    let mut stale = open().await;
    decide(&agent, open().await, &file, &id, Approval::Allow)
        .await
        .unwrap();

    stale.save(&file).await.unwrap_err();
    let task = agent
        .run(&mut stale, "Well?")
        .with_save(|chat| chat.save(&file));
    assert!(task.await.unwrap_err().is_stale());
    let (elsewhere, ran) = asking_before_pay(&mock);
    let error = decide(&elsewhere, stale, &file, &id, Approval::Allow)
        .await
        .unwrap_err();
    assert!(error.is_stale() && ran.lock().unwrap().is_empty());
    assert_eq!(texts(&open().await, Role::Tool), ["ran pay"]);
}

#[tokio::test]
async fn a_decision_that_cannot_be_stored_first_is_refused_and_can_be_made_again() {
    let script = [calling(&["pay"]), MockReply::text("Done.")];
    let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
    let ((agent, ran), mut kept) = (asking_before_pay(&mock), Chat::new());
    let outcome = agent.run(&mut kept, "Go.").await.unwrap();
    let id = outcome.waiting_call().unwrap().id();
    kept.save(&file).await.unwrap();

    for chat in [&mut Chat::open(&file).await.unwrap(), &mut kept] {
        let error = agent
            .resume(chat)
            .with_approval(id, Approval::Allow)
            .await
            .unwrap_err();
        assert!(error.to_string().contains("with_save"), "{error}");
        let task = agent.resume(chat).with_approval(id, Approval::Allow);
        task.with_save(|_| ready(Err("disk full")))
            .await
            .unwrap_err();
    }
    assert!(ran.lock().unwrap().is_empty());
    decide(&agent, kept, &file, id, Approval::Allow)
        .await
        .unwrap();
    assert_eq!(*ran.lock().unwrap(), ["pay"]);
}

#[tokio::test]
async fn two_clicks_in_one_process_run_the_call_once_over_a_store_with_no_condition() {
    let script = [calling(&["pay"]), MockReply::text("Done.")];
    let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
    let (agent, ran) = asking_before_pay(&mock);
    let id = start(&agent, &file).await;
    let click = async || {
        let task = agent.resume_owned(Chat::open(&file).await.unwrap());
        let task = task.with_approval(&id, Approval::Allow);
        task.with_save(|_| ready(std::io::Result::Ok(()))).await
    };
    let (first, second) = tokio::join!(click(), click());
    assert_ne!(first.is_ok(), second.is_ok());
    assert_eq!(*ran.lock().unwrap(), ["pay"]);
}
