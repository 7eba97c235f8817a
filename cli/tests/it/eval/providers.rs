//! Which bad replies are the provider's, and which the model's.

use std::time::Duration;

use dsh_mimic_mock::Fault;
use futures_util::future::join_all;

use super::*;

/// Of a trial in each arm. Every request gets this reply, and the task fails.
async fn outcomes(reply: MockReply, instruction: &str, flags: &str) -> Vec<Value> {
    let lab = Lab::answering(reply).await;
    lab.task("t", instruction, "false");
    let mut streamed = first_request();
    streamed["stream"] = true.into();
    lab.home.write("request.json", streamed.to_string());
    lab.eval(&format!("--preset mimic,everyday,native --jobs 3 {flags}"))
        .await;
    let outcome = |arm| lab.result(&format!("t/{arm}/1-1"))["outcome"].take();
    ["mimic", "everyday", "native"].map(outcome).into()
}

#[tokio::test]
async fn a_stall_is_the_providers_but_long_reasoning_and_a_slow_agent_are_not() {
    let (done, often) = (MockReply::text("Done."), Duration::from_millis(50));
    let thinking = done
        .clone()
        .with_reasoning("hm ".repeat(9000))
        .with_pace(often);
    let cases = [
        (
            done.clone().with_keep_alives(9000, often),
            "true",
            "provider-failure",
        ),
        (
            done.clone().with_fault(0, Fault::Stall),
            "true",
            "provider-failure",
        ),
        (
            thinking.clone().with_fault(3, Fault::Stall),
            "true",
            "provider-failure",
        ),
        (thinking, "true", "fail"),
        (done, "sleep 600", "fail"),
    ];
    join_all(cases.map(async |(reply, instruction, expected)| {
        let found = outcomes(reply.clone(), instruction, "--agent-timeout 6").await;
        assert_eq!(found, [expected; 3], "{reply:?}");
    }))
    .await;
}

#[tokio::test]
async fn a_provider_that_sends_no_status_fails_no_task() {
    let lab = Lab::new().await;
    lab.task("t", "true", "false");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    lab.eval(&format!(
        "--upstream http://{address} --jobs 2 --agent-timeout 5"
    ))
    .await;
    assert_eq!(lab.result("t/native/1-1")["outcome"], "provider-failure");
}

#[tokio::test]
async fn a_200_with_no_reply_is_the_providers_in_every_arm() {
    for (kind, body) in [
        ("text/html", "<html>Bad gateway</html>"),
        ("application/json", r#"{"choices":[{"mess"#),
        ("application/json", "{}"),
        ("application/json", ""),
        ("application/json", r#"{"choices":[]}"#),
        ("text/event-stream", ""),
        ("text/event-stream", "data: [DONE]\n\n"),
    ] {
        let found = outcomes(MockReply::raw(200, kind, body), "true", "").await;
        assert_eq!(found, ["provider-failure"; 3], "{kind} {body}");
    }
}

#[tokio::test]
async fn a_dead_reply_is_the_models_own_with_second_tries_or_without() {
    for reply in [
        MockReply::empty(),
        MockReply::reasoning_only("Hm."),
        MockReply::markup_in_text("ls"),
        MockReply::markup_in_reasoning("ls"),
    ] {
        assert_eq!(
            outcomes(reply.clone(), "true", "").await,
            ["fail"; 3],
            "{reply:?}"
        );
    }
}

#[tokio::test]
async fn a_reply_that_the_provider_aborted_is_the_providers_failure() {
    let chunk = r#"{"choices":[{"index":0,"delta":{"reasoning_content":"Hm."},"finish_reason":"aborted"}]}"#;
    let reply = MockReply::raw(
        200,
        "text/event-stream",
        format!("data: {chunk}\n\ndata: [DONE]\n\n"),
    );
    assert_eq!(outcomes(reply, "true", "").await, ["provider-failure"; 3]);
}
