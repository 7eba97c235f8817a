//! Several reviews on one toolbox.

use dsh_mimic::{ToolCall, tools::Approval};

use super::*;

fn change_to(command: &str) -> Approval {
    Approval::Change(json!({"command": command}).to_string())
}

fn answering(toolbox: Toolbox, answer: &Approval) -> Toolbox {
    let answer = answer.clone();
    toolbox.with_review(move |_| std::future::ready(answer.clone()))
}

#[tokio::test]
async fn the_strictest_answer_wins_in_either_order() {
    let by_strictness = [
        (Approval::Allow, "ran a"),
        (change_to("b"), "ran b"),
        (Approval::Wait, "needs a person"),
        (Approval::Deny("Never.".into()), "Never."),
    ];
    for (place, (strict, expected)) in by_strictness.iter().enumerate() {
        for (lenient, _) in &by_strictness[..=place] {
            for answers in [[strict, lenient], [lenient, strict]] {
                let toolbox = answers.into_iter().fold(toolbox().0, answering);
                let outputs = toolbox
                    .run(&[ToolCall::new("1", "bash", r#"{"command":"a"}"#)])
                    .await;
                assert!(outputs[0].text().contains(expected), "{answers:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_change_must_pass_the_reviews_before_it() {
    let (toolbox, ran) = toolbox();
    let no_rm = async |call: ToolCall| !call.arguments().contains("rm");
    for earlier in [
        toolbox.clone().with_approval(no_rm),
        answering(toolbox, &change_to("ls")),
    ] {
        let toolbox = answering(earlier, &change_to("rm"));
        let outputs = toolbox
            .run(&[ToolCall::new("1", "bash", r#"{"command":"a"}"#)])
            .await;
        assert!(outputs[0].is_error() && ran.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_person_answers_the_wait_and_the_other_reviews_still_apply() {
    let limit = async |call: ToolCall| {
        if call.arguments().contains("rm") {
            Approval::Deny("Never.".into())
        } else {
            change_to("pay less")
        }
    };
    for (decision, expected) in [(Approval::Allow, &["pay less"][..]), (change_to("rm"), &[])] {
        let script = [calling(&["pay"]), MockReply::text("Done.")];
        let (mock, (toolbox, ran)) = (MockProvider::start(script).await.unwrap(), toolbox());
        let agent = agent(
            &mock,
            answering(toolbox, &Approval::Wait).with_review(limit),
        );
        let mut chat = Chat::new();
        let outcome = agent.run(&mut chat, "Go.").await.unwrap();
        let id = outcome.waiting_call().unwrap().id();
        let task = agent.resume(&mut chat).with_approval(id, decision);
        assert_eq!(task.await.unwrap().text(), "Done.");
        assert_eq!(*ran.lock().unwrap(), expected);
    }
}
