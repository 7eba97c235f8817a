//! Starting, signals and the exit code.

use super::*;
use crate::signal;

#[tokio::test]
async fn what_is_missing_is_named_before_anything_starts() {
    let home = home_with("any", ": >started");
    for (line, said) in [
        (
            "run --preset anchor --journal started -- bin/any",
            "set DEEPSEEK_API_KEY",
        ),
        (
            "DEEPSEEK_API_KEY= run --preset anchor -- bin/any",
            "DEEPSEEK_API_KEY: the key is blank",
        ),
        (
            "run --preset anchor --key-variable MINE -- bin/any",
            "set MINE",
        ),
        (
            "DEEPSEEK_API_KEY=k run --preset anchor --journal started -- absent",
            "`absent`",
        ),
    ] {
        home.run(line, "").await.assert_fails_saying(&[said]);
        assert!(!home.path().join("started").exists());
    }
}

#[tokio::test]
async fn the_streams_and_the_exit_code_are_the_agents() {
    for (script, code) in [("cat; exit 7", 7), ("cat; kill -KILL $$", 137)] {
        let ran = home_with("any", script)
            .run(&format!("{RUN} any"), "typed")
            .await;
        assert_eq!((ran.code, &*ran.stdout), (Some(code), "typed"));
        assert!(
            ran.stderr
                .contains("no request for a reply reached the proxy")
        );
    }
}

#[tokio::test]
async fn a_signal_to_stop_is_passed_on_and_the_files_are_removed() {
    for (name, code) in [("TERM", 3), ("HUP", 129)] {
        let home = home_with(
            "any",
            "trap 'exit 3' TERM; echo ready; while sleep 0.05; do :; done",
        );
        let running = Running::start(home, &format!("{RUN} any")).await;
        signal(&running.child, name);
        assert_eq!(running.finish().await.code, Some(code));
    }
}

#[tokio::test]
async fn an_agent_that_survives_ctrl_c_keeps_its_proxy() {
    let mock = mock().await;
    let home = home_with("any", &format!("trap '' INT; {RECORDER}"));
    let running = Running::start(home, &format!("{RUN} --upstream {} any", mock.url())).await;
    signal(&running.child, "INT");
    assert_eq!(running.chat("deepseek-v4-pro").await, 200);
    assert_eq!(running.finish().await.code, Some(0));
}

#[tokio::test]
async fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    for name in ["HUP", "INT", "QUIT", "TERM"] {
        let script = format!("echo ready; read -r _; kill -{name} $$; exit 7");
        let home = home_with("any", &script);
        let child = home.spawn_ignoring(name, &format!("{RUN} any"));
        let running = Running::once_ready(child, home).await;
        signal(&running.child, name);
        assert_eq!(running.finish().await.code, Some(7), "{name}");
    }
}
