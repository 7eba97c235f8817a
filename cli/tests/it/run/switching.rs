//! `set`, from inside a run.

use super::{everyday::with_no_preset, *};
use crate::support::first_request;

impl Running {
    async fn set(&self, words: &str) -> Ran {
        let line = format!(
            "MIMIC_SET_URL={} set {words}",
            self.variable("MIMIC_SET_URL")
        );
        self.home.run(&line, "").await
    }
}

#[tokio::test]
async fn off_is_native_on_is_the_first_preset_and_the_effort_outlasts_both() {
    let mock = mock().await;
    let running = with_no_preset(&mock, "--preset anchor").await;
    for (words, line, tool, effort) in [
        ("off", "native · ready", "run_command", Value::Null),
        (
            "effort max",
            "native · ready · effort max",
            "run_command",
            json!("max"),
        ),
        ("on", "anchor · ready · effort max", "bash", json!("max")),
    ] {
        let said = running.set(words).await.stdout;
        assert!(said.starts_with(&format!("dsh-mimic {line}")), "{said}");
        assert_eq!(running.status("").await.stdout, said);
        running.chat("deepseek-v4-pro").await;
        let sent = mock.requests().pop().unwrap();
        assert_eq!(
            (&*sent.tool_names()[0], &sent.json()["reasoning_effort"]),
            (tool, &effort)
        );
    }
    let summary = running.finish().await.stderr;
    assert!(
        summary.contains("2 requests passed untouched (disabled): it was switched off"),
        "{summary}"
    );
}

#[tokio::test]
async fn nothing_else_can_be_set_and_nobody_else_can_set_it() {
    let mock = mock().await;
    let running = with_no_preset(&mock, "").await;
    running
        .set("preset mimic")
        .await
        .assert_fails_saying(&["`on`, `off` or `effort LEVEL`"]);
    running
        .set("effort most")
        .await
        .assert_fails_saying(&["low, high, max"]);
    let guess = running.variable("MIMIC_PROXY_URL") + "/dsh-mimic/set/guess";
    assert_eq!(send(http::Request::post(guess), first_request()).await, 403);
    running
        .home
        .run("set off", "")
        .await
        .assert_fails_saying(&["only inside `dsh-mimic run`"]);
    assert_eq!(
        running.status("").await.stdout,
        "dsh-mimic everyday · ready\n"
    );

    let locked = with_no_preset(&mock, "--locked").await;
    locked
        .set("off")
        .await
        .assert_fails_saying(&["locked", "eval"]);
    assert_eq!(
        locked.status("").await.stdout,
        "dsh-mimic everyday · ready\n"
    );
}
