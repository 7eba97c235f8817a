//! A process that is killed, and the one that goes on from its save.

use std::{future::ready, path::Path};

use dsh_mimic::{ToolCall, client::ErrorKind};
use dsh_mimic_mock::Fault;

use super::*;

fn stalled() -> MockReply {
    MockReply::text("never").with_fault(0, Fault::Stall)
}

/// Runs "One." to its end, and kills "Two." during its request.
async fn killed(mock: &MockProvider, agent: &Agent, file: &Path) -> Chat {
    let mut chat = Chat::new();
    agent.run(&mut chat, "One.").await.unwrap();
    let sent = async {
        while mock.requests().len() < 2 {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        _ = agent.run(&mut chat, "Two.").with_save(|chat| chat.save(file)) => panic!("it ended"),
        () = sent => {}
    }
    Chat::open(file).await.unwrap()
}

#[tokio::test]
async fn a_killed_task_keeps_its_message_once_and_is_then_saved_as_ever() {
    for is_sent_again in [false, true] {
        let script = [
            MockReply::text("first"),
            stalled(),
            MockReply::text("second"),
        ];
        let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
        let agent = agent(&mock, toolbox().0);
        let mut chat = killed(&mock, &agent, &file).await;
        let task = if is_sent_again {
            agent.run(&mut chat, "Two.")
        } else {
            agent.resume(&mut chat)
        };
        assert_eq!(task.await.unwrap().text(), "second");
        assert_eq!(texts(&chat, Role::User), ["One.", "Two."]);
        assert_eq!(json!(chat).get("task"), None);
    }
}

#[tokio::test]
async fn a_refused_message_leaves_the_chat_and_the_save_even_after_a_kill() {
    let refusal = || MockReply::error(400, "Content Exists Risk");
    let script = [MockReply::text("first"), stalled(), refusal(), refusal()];
    let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
    let agent = agent(&mock, toolbox().0);
    let mut chat = killed(&mock, &agent, &file).await;
    for text in ["Two.", "Three."] {
        let task = if text == "Two." {
            agent.resume(&mut chat)
        } else {
            agent.run(&mut chat, text)
        };
        let error = task.with_save(|chat| chat.save(&file)).await.unwrap_err();
        assert_eq!(error.unsent(), [Message::user(text)]);
        assert_eq!(texts(&chat, Role::User), ["One."]);
        assert_eq!(json!(Chat::open(&file).await.unwrap()), json!(chat));
    }
}

#[tokio::test]
async fn a_message_that_could_not_be_saved_is_not_sent() {
    let (mock, mut chat) = (MockProvider::start([]).await.unwrap(), Chat::new());
    let agent = agent(&mock, toolbox().0);
    let task = agent
        .run(&mut chat, "Hi.")
        .with_save(|_| ready(Err("disk full")));
    assert_eq!(task.await.unwrap_err().unsent(), [Message::user("Hi.")]);
    assert!(chat.messages().is_empty() && mock.requests().is_empty());
}

#[tokio::test]
async fn after_a_crash_only_the_first_unanswered_call_may_have_run() {
    for known in [None, Some("b")] {
        let mock = MockProvider::start([MockReply::text("Done.")])
            .await
            .unwrap();
        let calls = ["a", "b", "c", "d"].map(|id| ToolCall::new(id, "bash", "{}"));
        let mut chat = Chat::new();
        chat.messages_mut().extend([
            Message::user("Go."),
            Message::assistant("").with_tool_calls(calls),
            Message::tool_result("a", "ran"),
        ]);
        let agent = agent(&mock, toolbox().0);
        let task = match known {
            Some(id) => agent.run(&mut chat, Message::tool_result(id, "ran")),
            None => agent.resume(&mut chat),
        };
        task.await.unwrap();
        let results = texts(&chat, Role::Tool);
        assert_eq!(results[1].contains("may have run"), known.is_none());
        assert!(results[2].contains("did not run") && results[3] == results[2]);
    }
}

#[tokio::test]
async fn leaked_markup_is_an_error_and_quoted_markup_an_answer() {
    let call = "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"bash\">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>";
    let older = "<｜tool▁calls▁begin｜>bash<｜tool▁calls▁end｜>";
    let texts = [
        call,
        &format!("Here:\n{call}"),
        older,
        &format!("It looks so:\n```\n{call}\n```"),
    ];
    let mock = MockProvider::start(texts.map(MockReply::text))
        .await
        .unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
    for leaked in &texts[..3] {
        let error = agent.run(&mut chat, "Go.").await.unwrap_err();
        let cause = error.request_error().unwrap();
        assert_eq!(
            (cause.kind(), cause.text()),
            (ErrorKind::EmptyReply, *leaked)
        );
        assert!(error.unsent().len() == 1 && chat.messages().is_empty());
    }
    assert_eq!(agent.run(&mut chat, "Go.").await.unwrap().text(), texts[3]);
}

#[tokio::test]
async fn a_message_whose_save_was_dropped_is_saved_before_it_is_sent() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
    let task = agent
        .run(&mut chat, "Hi.")
        .with_save(|_| std::future::pending::<std::io::Result<()>>());
    assert!(futures_util::FutureExt::now_or_never(task.into_future()).is_none());
    let task = agent
        .resume(&mut chat)
        .with_save(|_| ready(Err("disk full")));
    assert!(task.await.is_err() && mock.requests().is_empty());
}

#[test]
fn a_save_that_was_dropped_writes_nothing() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(1)
        .build();
    let (_folder, file) = chat_file();
    runtime.unwrap().block_on(async {
        let (release, held) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || held.recv());
        assert!(futures_util::FutureExt::now_or_never(Chat::new().save(&file)).is_none());
        drop(release);
        tokio::task::spawn_blocking(|| {}).await.unwrap();
    });
    assert!(!file.exists());
}

#[tokio::test]
async fn resume_never_gives_the_answer_to_an_earlier_question() {
    for is_cancelled in [false, true] {
        let script = [MockReply::text("Yes"), MockReply::error(402, "No balance")];
        let (mock, (_folder, file)) = (MockProvider::start(script).await.unwrap(), chat_file());
        let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
        let task = agent.run(&mut chat, "May I delete staging?");
        task.with_save(|chat| chat.save(&file)).await.unwrap();
        let task = agent.run(&mut chat, "And production?");
        if is_cancelled {
            task.control().cancel();
        }
        let ended = task.with_save(|chat| chat.save(&file)).await;
        assert_eq!(ended.is_ok(), is_cancelled);
        for mut chat in [Chat::open(&file).await.unwrap(), chat] {
            let outcome = agent.resume(&mut chat).await.unwrap();
            assert_eq!((outcome.end(), outcome.text()), (End::Unanswered, ""));
        }
    }
}

#[tokio::test]
async fn resume_knows_a_cut_answer_until_a_whole_one_follows() {
    let cut = MockReply::text("Half").with_finish_reason("length");
    let mock = MockProvider::start([cut, MockReply::text("Whole")])
        .await
        .unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
    for expected in [(End::OutputLimit, "Half"), (End::Finished, "Whole")] {
        agent.run(&mut chat, "Go.").await.unwrap();
        chat = json!(chat).to_string().parse().unwrap();
        let outcome = agent.resume(&mut chat).await.unwrap();
        assert_eq!((outcome.end(), outcome.text()), expected);
    }
}

#[tokio::test]
async fn a_message_that_could_not_leave_the_save_is_not_given_back() {
    let script = [
        MockReply::error(402, "No balance"),
        MockReply::text("Done."),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let (agent, mut chat, mut saved) = (agent(&mock, toolbox().0), Chat::new(), None);
    let task = agent.run(&mut chat, "Go.").with_save(|chat| {
        if saved.is_some() {
            return ready(Err("disk full"));
        }
        saved = Some(json!(chat).to_string());
        ready(Ok(()))
    });
    assert_eq!(task.await.unwrap_err().unsent(), []);
    assert_eq!(
        saved.unwrap().parse::<Chat>().unwrap().messages(),
        chat.messages()
    );
    assert_eq!(agent.resume(&mut chat).await.unwrap().text(), "Done.");
}

#[tokio::test]
async fn the_message_of_a_dropped_task_comes_back_and_is_not_sent_with_the_next() {
    let mock = MockProvider::start([MockReply::text("Done.")])
        .await
        .unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
    let task = agent.run(&mut chat, "Delete it all.");
    let task = task.with_save(|_| std::future::pending::<std::io::Result<()>>());
    assert!(futures_util::FutureExt::now_or_never(task.into_future()).is_none());
    let outcome = agent.run(&mut chat, "Only list it.").await.unwrap();
    assert_eq!(outcome.unsent(), [Message::user("Delete it all.")]);
    assert_eq!(outcome.end(), End::Finished);
    assert_eq!(texts(&chat, Role::User), ["Only list it."]);
}
