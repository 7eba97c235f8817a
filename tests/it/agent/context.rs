//! A history that outgrows the model's window.

use dsh_mimic::{agent::drop_old_turns, client::ErrorKind};
use dsh_mimic_mock::RecordedRequest;

use super::*;

/// Refuses more than `limit` messages, and gives the others to `answer`.
async fn limited(
    limit: usize,
    answer: impl Fn() -> MockReply + Send + Sync + 'static,
) -> MockProvider {
    let responder = move |request: &RecordedRequest| {
        if request.json()["messages"].as_array().unwrap().len() > limit {
            return MockReply::error(
                400,
                "This model's maximum context length is 1048576 tokens.",
            );
        }
        answer()
    };
    MockProvider::builder()
        .with_responder(responder)
        .start()
        .await
        .unwrap()
}

#[tokio::test]
async fn old_turns_are_dropped_until_the_history_fits() {
    let mock = limited(6, || MockReply::text("Yes.")).await;
    let agent = agent(&mock, toolbox().0).with_shortener(drop_old_turns);
    let mut chat = Chat::new();
    chat.messages_mut().push(Message::system("Rules."));
    for question in ["1", "2", "3", "4"] {
        agent.run(&mut chat, question).await.unwrap();
    }
    let history: Vec<_> = chat.messages().iter().map(Message::text).collect();
    assert_eq!(history, ["Rules.", "3", "Yes.", "4", "Yes."]);
    assert_eq!(mock.requests().last().unwrap().tool_names(), ["bash"]);
}

#[tokio::test]
async fn one_long_task_keeps_its_request_and_each_call_its_result() {
    let mock = limited(10, || calling(&["a", "b"])).await;
    let agent = agent(&mock, toolbox().0)
        .with_max_steps(12)
        .with_shortener(drop_old_turns);
    let mut chat = Chat::new();
    assert_eq!(
        agent.run(&mut chat, "fix it").await.unwrap().end(),
        End::StepLimit
    );
    assert_eq!(texts(&chat, Role::User), ["fix it"]);
    assert!(
        mock.requests()
            .iter()
            .all(|request| request.refusal().is_none())
    );
}

#[tokio::test]
async fn a_history_that_cannot_be_made_to_fit_is_left_whole() {
    let mock = limited(0, MockReply::empty).await;
    let plain = agent(&mock, toolbox().0);
    let no_shorter = plain
        .clone()
        .with_shortener(async |messages| Some(messages));
    for agent in [
        plain.clone().with_shortener(drop_old_turns),
        no_shorter,
        plain,
    ] {
        let mut chat = Chat::new();
        let old = [Message::user("1"), Message::assistant("Yes.")];
        chat.messages_mut().extend(old.clone());
        let error = agent.run(&mut chat, "2").await.unwrap_err();
        assert_eq!(
            error.request_error().unwrap().kind(),
            ErrorKind::ContextTooLong
        );
        assert_eq!(
            (chat.messages(), error.unsent()),
            (&old[..], &[Message::user("2")][..])
        );
    }
}

#[tokio::test]
async fn a_steered_task_keeps_its_request() {
    let step = |id: &str| {
        let call = dsh_mimic::ToolCall::new(id, "bash", "{}");
        [
            Message::assistant(id).with_tool_calls([call]),
            Message::tool_result(id, "ran"),
        ]
    };
    let start = [
        Message::system("Rules."),
        "old".into(),
        Message::assistant("Yes."),
        "fix it".into(),
    ];
    let history = [&start[..], &step("a"), &["gently".into()], &step("b")].concat();
    let shorter = drop_old_turns(history).await.unwrap();
    let texts: Vec<_> = shorter.iter().map(Message::text).collect();
    assert_eq!(texts, ["Rules.", "fix it", "gently", "b", "ran"]);
    assert_eq!(drop_old_turns(shorter).await, None);
}
