//! `run` with no preset, and what the user sees of it.

use super::*;

pub(super) async fn with_no_preset(mock: &MockProvider, flags: &str) -> Running {
    let run = RUN.replace("--preset anchor", flags);
    let line = format!("{run} --provider deepseek --upstream {} any", mock.url());
    Running::recorder("any", &line).await
}

impl Running {
    pub(super) async fn status(&self, flags: &str) -> Ran {
        let url = self.variable("MIMIC_PROXY_URL");
        let line = format!("MIMIC_PROXY_URL={url} status {flags}");
        self.home.run(&line, "").await
    }
}

#[tokio::test]
async fn each_second_try_shows_in_the_status_the_journal_and_the_summary() {
    let script = [
        MockReply::markup_in_text("ls"),
        MockReply::text("Hello, with no rules."),
        MockReply::text("Hello."),
    ];
    let script = script.map(|reply| reply.with_usage(100, 75, 7));
    let mock = MockProvider::start(script).await.unwrap();
    let running = with_no_preset(&mock, "--effort max --journal journal").await;
    let line = running.status("").await.stdout;
    assert_eq!(line, "dsh-mimic everyday · ready · effort max\n");

    assert_eq!(running.chat("deepseek-v4-pro").await, 200);
    let efforts = mock
        .requests()
        .into_iter()
        .map(|it| it.json()["reasoning_effort"].clone());
    assert_eq!(Vec::from_iter(efforts), ["max"; 3]);
    assert_eq!(
        running.status("").await.stdout,
        "dsh-mimic everyday · bootstrap · exact · effort max · cache 75% · 2 second tries\n"
    );
    let status = running.status("--json").await.json();
    assert_eq!(
        status["secondTries"],
        json!({"first-answer": 1, "leaked-markup": 1})
    );
    assert_eq!(status["tokens"]["input"], 300);
    crate::support::until(|| running.read("journal").lines().count() == 6).await;
    assert!(
        running
            .read("journal")
            .contains(r#""secondTry":"leaked-markup""#)
    );

    let summary = running.finish().await.stderr;
    for part in [
        ": 1 conversation bootstrapped\n  request 1 looks exact\n",
        "second tries, each billed: 1 first-answer, 1 leaked-markup\n  tokens: 300 in",
    ] {
        assert!(summary.contains(part), "{summary}");
    }
}

#[tokio::test]
async fn a_reply_that_stays_dead_and_a_refused_key_are_explained() {
    let script = [MockReply::empty().times(3), MockReply::error(401, "No.")];
    let mock = MockProvider::start(script).await.unwrap();
    let running = with_no_preset(&mock, "").await;
    assert_eq!(running.chat("deepseek-v4-pro").await, 400);
    assert_eq!(running.chat("deepseek-v4-pro").await, 401);
    let said = running.finish().await.stderr;
    assert!(said.contains("a dead reply three times"), "{said}");
    assert!(
        said.contains("refused the key in DEEPSEEK_API_KEY"),
        "{said}"
    );
}

#[tokio::test]
async fn an_unknown_block_is_named_with_the_setting_that_withholds_it() {
    let mock = mock().await;
    let running = with_no_preset(&mock, "").await;
    let mut request = crate::support::first_request();
    request["messages"][1]["content"] = "<ide_state>a.rs</ide_state>\nFix it.".into();
    let url = running.variable("OPENAI_BASE_URL") + "/chat/completions";
    send(http::Request::post(url), request.clone()).await;

    let status = running.status("").await.stdout;
    assert!(
        status.contains("not exact: <ide_state> beside the task"),
        "{status}"
    );
    let rewritten = running
        .home
        .run("rewrite --preset everyday", request.to_string())
        .await;
    for said in [rewritten.stderr, running.finish().await.stderr] {
        assert!(said.contains(r#"`context_tags = ["ide_state"]`"#), "{said}");
    }
}

#[tokio::test]
async fn the_status_says_why_requests_pass_and_is_silent_outside_a_run() {
    let mock = mock().await;
    let running = with_no_preset(&mock, "").await;
    running.chat("another-model").await;
    let (home, url) = (Home::new(), running.variable("MIMIC_PROXY_URL"));
    let by_address = format!("status {}", url.trim_start_matches("http://"));
    assert_eq!(
        home.run(&by_address, "").await.stdout,
        "dsh-mimic everyday · untouched: not-targeted · cache 75%\n"
    );
    running.finish().await;

    home.write(".config/dsh-mimic/config.toml", "broken");
    for line in [
        "status",
        "status --json",
        "MIMIC_PROXY_URL=http://127.0.0.1:9 status",
    ] {
        let ran = home.run(line, "").await;
        assert_eq!(
            (ran.code, ran.stdout + &ran.stderr),
            (Some(0), String::new())
        );
    }
    let ran = home.run("status 127.0.0.1:9", "").await;
    ran.assert_fails_saying(&["no dsh-mimic answers at 127.0.0.1:9"]);
}
