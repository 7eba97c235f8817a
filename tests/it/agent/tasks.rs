//! Running, limiting, steering, approving and cancelling a task.

use std::{convert::Infallible, future::ready, time::Duration};

use dsh_mimic::{
    client::{self, ErrorKind, Retry},
    tools::Approval,
};
use dsh_mimic_mock::Fault;

use super::*;

#[tokio::test]
async fn a_task_runs_to_its_end_and_saves_its_message_each_reply_and_each_result() {
    let script = [
        calling(&["a", "b"]).with_usage(10, 0, 2),
        MockReply::text("Done.").with_usage(20, 8, 1),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let agent = agent(&mock, toolbox().0).with_system_prompt("Never push.");
    let (mut chat, mut saved) = (Chat::new(), Vec::new());
    let task = agent.run(&mut chat, "fix it").with_save(|chat| {
        saved.push(chat.messages().len());
        ready(Ok::<_, Infallible>(()))
    });
    let outcome = task.await.unwrap();

    assert_eq!(
        (outcome.end(), outcome.text(), outcome.steps()),
        (End::Finished, "Done.", 2)
    );
    assert_eq!(outcome.billed().prompt_tokens(), Some(30));
    assert_eq!(saved, [1, 2, 3, 4, 5]);
    assert_eq!(texts(&chat, Role::Tool), ["ran a", "ran b"]);
    assert_eq!(
        mock.requests()[0].tool_names(),
        ["bash", "str_replace_editor"]
    );

    let again = agent.resume(&mut chat).await.unwrap();
    assert_eq!(
        (again.text(), again.steps(), mock.requests().len()),
        ("Done.", 0, 2)
    );
}

#[tokio::test]
async fn events_come_in_order_from_a_spawned_task() {
    let mock = MockProvider::start([calling(&["a"]), MockReply::text("Done.")])
        .await
        .unwrap();
    let agent = agent(&mock, toolbox().0);
    let events = tokio::spawn(async move {
        let mut chat = Chat::new();
        agent
            .run(&mut chat, "fix it")
            .events()
            .try_collect::<Vec<_>>()
            .await
    });
    let events = events.await.unwrap().unwrap();
    let names = events.iter().filter_map(|event| match event {
        Event::Model(client::Event::Text(text)) => Some(text.as_str()),
        Event::Model(client::Event::Done(_)) => Some("reply"),
        Event::CallStarted(call) => Some(call.name()),
        Event::CallFinished(_, output) => Some(output.text()),
        Event::Done(_) => Some("end"),
        _ => None,
    });
    assert_eq!(
        Vec::from_iter(names),
        ["reply", "bash", "ran a", "Done.", "reply", "end"]
    );
}

#[tokio::test]
async fn limits_stop_a_task_where_it_can_go_on() {
    let cut = MockReply::text("Half").with_finish_reason("length");
    let mock = MockProvider::start([calling(&["a"]), calling(&["b"]), cut])
        .await
        .unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0).with_max_steps(2), Chat::new());
    assert_eq!(
        agent.run(&mut chat, "fix it").await.unwrap().end(),
        End::StepLimit
    );
    assert_eq!(texts(&chat, Role::Tool), ["ran a", "ran b"]);
    assert_eq!(
        agent.resume(&mut chat).await.unwrap().end(),
        End::OutputLimit
    );
}

#[tokio::test]
async fn steering_follows_the_results_and_reopens_a_finished_task() {
    let script = [
        calling(&["a", "b"]),
        MockReply::text("Done."),
        MockReply::text("That too."),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());
    let task = agent.run(&mut chat, "fix it");
    let (control, mut events) = (task.control(), task.events());
    while let Some(event) = events.try_next().await.unwrap() {
        match event {
            Event::CallStarted(call) if call.arguments().contains(r#""a""#) => {
                assert!(control.steer("gently"))
            }
            Event::Model(client::Event::Text(text)) if text == "Done." => {
                assert!(control.steer("and docs"))
            }
            _ => {}
        }
    }
    drop(events);
    assert!(!control.steer("too late"));
    let history: Vec<_> = chat.messages().iter().map(Message::text).collect();
    assert_eq!(
        history,
        [
            "fix it",
            "",
            "ran a",
            "ran b",
            "gently",
            "Done.",
            "and docs",
            "That too."
        ]
    );
}

#[tokio::test]
async fn a_review_allows_denies_or_changes_each_call() {
    let script = [calling(&["ls", "push", "rm"]), MockReply::text("Done.")];
    let mock = MockProvider::start(script).await.unwrap();
    let (toolbox, ran) = toolbox();
    let toolbox = toolbox.with_review(async |call: dsh_mimic::ToolCall| match call.arguments() {
        r#"{"command":"push"}"# => Approval::Deny("It is Friday.".into()),
        r#"{"command":"rm"}"# => Approval::Change(r#"{"command":"trash"}"#.into()),
        _ => Approval::Allow,
    });
    let mut chat = Chat::new();
    agent(&mock, toolbox)
        .run(&mut chat, "fix it")
        .await
        .unwrap();
    assert_eq!(*ran.lock().unwrap(), ["ls", "trash"]);
    assert_eq!(
        texts(&chat, Role::Tool),
        [
            "ran ls",
            "The user declined this call, so it did not run. It is Friday.",
            "The user changed the arguments to {\"command\":\"trash\"}\n\nran trash",
        ]
    );
}

#[tokio::test]
async fn a_cancel_among_calls_keeps_results_and_says_which_may_have_run() {
    let mock = MockProvider::start([calling(&["a", "hang", "c"])])
        .await
        .unwrap();
    let (toolbox, ran) = toolbox();
    let (agent, mut chat) = (agent(&mock, toolbox), Chat::new());
    let task = agent.run(&mut chat, "fix it");
    let control = task.control();
    let cancel = async {
        while ran.lock().unwrap().len() < 2 {
            tokio::task::yield_now().await;
        }
        control.steer("stop");
        control.cancel();
    };
    let outcome = tokio::join!(task, cancel).0.unwrap();
    assert_eq!(
        (outcome.end(), outcome.unsent()),
        (End::Cancelled, &[Message::user("stop")][..])
    );
    let results = texts(&chat, Role::Tool);
    assert_eq!(results[0], "ran a");
    assert!(results[1].contains("may have run") && results[2].contains("did not run"));
    assert_eq!(*ran.lock().unwrap(), ["a", "hang"]);
}

#[tokio::test]
async fn a_failure_keeps_what_was_done_and_gives_back_what_was_not_sent() {
    let refusal = || MockReply::error(402, "Insufficient Balance");
    let script = [
        refusal(),
        calling(&["a"]).with_usage(10, 0, 2),
        refusal(),
        MockReply::text("Done."),
    ];
    let mock = MockProvider::start(script).await.unwrap();
    let (agent, mut chat) = (agent(&mock, toolbox().0), Chat::new());

    let error = agent.run(&mut chat, "fix it").await.unwrap_err();
    assert_eq!(error.request_error().unwrap().kind(), ErrorKind::NoBalance);
    assert_eq!(
        (error.unsent(), chat.messages()),
        (&[Message::user("fix it")][..], &[][..])
    );

    let error = agent.run(&mut chat, "fix it").await.unwrap_err();
    assert_eq!(
        (error.unsent().len(), error.billed().prompt_tokens()),
        (0, Some(10))
    );
    assert_eq!(agent.resume(&mut chat).await.unwrap().text(), "Done.");
    assert_eq!(texts(&chat, Role::Tool), ["ran a"]);
}

#[tokio::test]
async fn no_call_runs_after_a_save_that_failed() {
    let mock = MockProvider::start([calling(&["a"])]).await.unwrap();
    let (toolbox, ran) = toolbox();
    let (agent, mut chat) = (agent(&mock, toolbox), Chat::new());
    let task = agent.run(&mut chat, "fix it").with_save(|chat| {
        ready(if chat.messages().len() > 1 {
            Err("disk full")
        } else {
            Ok(())
        })
    });
    assert_eq!(
        task.await.unwrap_err().to_string(),
        "the chat was not saved: disk full"
    );
    assert!(ran.lock().unwrap().is_empty());
}

#[tokio::test]
async fn an_awaited_task_retries_a_reply_that_was_cut_midway() {
    let text = || MockReply::text("one two three");
    let mock = MockProvider::start([text().with_fault(2, Fault::Cut), text()])
        .await
        .unwrap();
    let retry = Retry::default().with_first_delay(Duration::ZERO);
    let client = builder(&mock).with_retry(retry).build().unwrap();
    let agent = Agent::new(client, Options::new(MODEL), Toolbox::new());
    assert_eq!(
        agent.run(&mut Chat::new(), "count").await.unwrap().text(),
        "one two three"
    );
    assert_eq!(mock.requests()[1].json()["stream"], true);
}

#[tokio::test]
async fn a_cancel_between_attempts_keeps_their_cost() {
    let mock = MockProvider::start([MockReply::empty().with_usage(10, 0, 2)])
        .await
        .unwrap();
    let client = builder(&mock).with_retry(Retry::default()).build().unwrap();
    let agent = Agent::new(client, Options::new(MODEL), Toolbox::new());
    let mut chat = Chat::new();
    let task = agent.run(&mut chat, "count");
    let (control, mut events) = (task.control(), task.events());
    let outcome = loop {
        match events.try_next().await.unwrap().unwrap() {
            Event::Model(client::Event::Retry { .. }) => control.cancel(),
            Event::Done(outcome) => break outcome,
            _ => {}
        }
    };
    assert_eq!(
        (outcome.end(), outcome.billed().prompt_tokens()),
        (End::Cancelled, Some(10))
    );
}
