mod chats;
#[cfg(target_os = "linux")]
mod endings;
mod environment;
mod states;

use std::time::Duration;

use dsh_mimic::tools::{Guard, Output, Shell, Tool};
use serde::Deserialize;
use serde_json::json;

use super::*;
use crate::support::until;

#[derive(Deserialize)]
struct Case {
    name: String,
    command: String,
    output: Option<String>,
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    lacks: Vec<String>,
}

fn shell(workspace: LocalWorkspace) -> Shell {
    Shell::new(workspace).with_guard(Guard::strict().with_default_timeout(Duration::from_secs(3)))
}

async fn run(shell: &Shell, command: &str) -> Output {
    shell.call(&json!({"command": command}).to_string()).await
}

#[tokio::test]
async fn every_shell_case_holds() {
    if !is_child_after("export DEEPSEEK_API_KEY=k OPENCODE_API_KEY=k OWN_SECRET=k KEPT=k") {
        return;
    }
    let (_outer, root, workspace) = scratch();
    let shell = shell(workspace).with_passed_variable("KEPT");
    let cases: Vec<Case> = serde_json::from_str(include_str!("../../../cases/shell.json")).unwrap();
    for case in cases {
        let output = run(&shell, &case.command).await;
        let (name, text) = (case.name, output.text());
        if let Some(expected) = case.output {
            assert_eq!(
                text,
                expected.replace("{ROOT}", root.to_str().unwrap()),
                "{name}"
            );
        }
        assert!(
            case.contains.iter().all(|part| text.contains(part)),
            "{name}: {text}"
        );
        assert!(
            !case.lacks.iter().any(|part| text.contains(part)),
            "{name}: {text}"
        );
    }
    assert_eq!(
        run(&shell, "echo ${OWN_SECRET-unset} $KEPT").await.text(),
        "unset k"
    );
}

#[tokio::test]
async fn no_command_breaks_the_framing_or_loses_the_state() {
    for command in [
        "",
        "# only a comment",
        "echo \\",
        "cat <<X\nnever closed",
        "if true; then",
        "echo \"open",
        "echo `open",
        "}; ) fi",
        "cat",
        "exec >/dev/null 2>&1",
        "exec <&- >&- 2>&-",
        "exec 63>/dev/null 10>/dev/null",
        "ulimit -n 100",
        "set -euo pipefail; test -f nothing && echo found",
        "set -v",
        "set -u; set -o pipefail; set -C; set -a",
        "set -o posix",
        "IFS=0; PATH=/nowhere",
        "printf() { :; }; eval() { :; }; builtin() { :; }",
        "shopt -s expand_aliases; alias builtin=false printf=false unset=false",
        "echo $((1/0))",
        "break; continue; return",
        "trap : DEBUG ERR RETURN",
        "--help",
    ] {
        let (_outer, _, workspace) = scratch();
        let shell = shell(workspace);
        run(&shell, "kept=yes").await;
        let output = run(&shell, command).await;
        assert!(
            !output.text().contains("fresh shell"),
            "{command}: {output:?}"
        );
        let next = run(&shell, "echo $kept").await;
        assert_eq!(
            next.text().lines().last(),
            Some("yes"),
            "{command}: {next:?}"
        );
    }
}

#[tokio::test]
async fn a_command_that_ends_the_shell_says_so_and_the_next_call_works() {
    let (_outer, _, workspace) = scratch();
    let shell = shell(workspace);
    for command in [
        "set -e; false",
        "kill -9 $$",
        "exec true",
        "sleep 60 & exit 0",
        "set -n",
        "kill -STOP $$",
    ] {
        let output = shell
            .call(&json!({"command": command, "timeout": "0.5"}).to_string())
            .await;
        assert!(
            output.text().contains("fresh shell"),
            "{command}: {output:?}"
        );
        assert_eq!(run(&shell, "echo next").await.text(), "next");
    }
}

#[tokio::test]
async fn descriptors_and_tracing_persist_as_in_a_terminal() {
    let (_outer, _, workspace) = scratch();
    let shell = shell(workspace);
    run(&shell, "exec 3>log").await;
    assert_eq!(run(&shell, "echo kept >&3; cat log").await.text(), "kept");
    run(&shell, "set -x").await;
    assert_eq!(
        run(&shell, "echo hi").await.text().trim_start_matches('+'),
        " echo hi\nhi"
    );
}

#[tokio::test]
async fn long_output_keeps_both_ends_within_the_limit() {
    let (_outer, _, workspace) = scratch();
    let shell = Shell::new(workspace);
    let output = run(
        &shell,
        "echo first; yes 😀 | head -n 900000 | tr -d '\\n'; echo last; false",
    )
    .await;
    let text = output.text();
    assert!(text.starts_with("first\n😀") && text.ends_with("😀last\n[exit code: 1]"));
    assert!((15_900..=16_000).contains(&text.chars().count()) && !text.contains('\u{fffd}'));

    let long_command = format!("wc -c <<'X' | tr -d ' '\n{}\nX", "'".repeat(100_000));
    assert_eq!(run(&shell, &long_command).await.text(), "100001");
    assert_eq!(run(&shell, "printf 'a\\n\\n'").await.text(), "a\n");
}

#[tokio::test]
async fn bad_arguments_are_errors_for_the_model() {
    let (_outer, _, workspace) = scratch();
    let shell = shell(workspace);
    for (arguments, says) in [
        ("{", "not valid JSON"),
        ("{}", "`command`"),
        (r#"{"command":"a\u0000"}"#, "NUL"),
        (r#"{"command":"true","timeout":"soon"}"#, "`timeout`"),
    ] {
        let output = shell.call(arguments).await;
        assert!(
            output.is_error() && output.text().contains(says),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn with_no_bash_it_says_so() {
    if is_child_after("export PATH=/nowhere") {
        let (_outer, _, workspace) = scratch();
        assert!(
            run(&shell(workspace), "true")
                .await
                .text()
                .contains("no bash on PATH")
        );
    }
}

#[tokio::test]
async fn a_background_job_is_not_stalled_between_calls() {
    let (_outer, root, workspace) = scratch();
    let shell = shell(workspace);
    run(&shell, "(seq 1 300000; touch done) &").await;
    until(|| root.join("done").exists()).await;
    assert!(run(&shell, "echo next").await.text().ends_with("next"));
}

#[tokio::test]
async fn the_call_after_a_cancelled_one_says_that_its_shell_is_fresh() {
    let (_outer, root, workspace) = scratch();
    let shell = Shell::new(workspace);
    tokio::select! {
        output = run(&shell, "touch running; sleep 99") => panic!("{output:?}"),
        () = until(|| root.join("running").exists()) => {}
    }
    assert!(
        run(&shell, "echo kept=$kept")
            .await
            .text()
            .ends_with("fresh one.]\nkept=")
    );
    assert_eq!(run(&shell, "echo next").await.text(), "next");
}

#[tokio::test]
async fn strict_options_hold_within_their_own_call_only() {
    let (_outer, _, workspace) = scratch();
    let shell = shell(workspace);
    for strict in [
        "set -euo pipefail",
        "f() { set -o errexit -o nounset -o pipefail; }; f",
    ] {
        let within = run(&shell, &format!("{strict}; false | true || echo failed")).await;
        assert_eq!(within.text(), "failed");
        let after = run(&shell, "false; false | true; echo $? $never_set.").await;
        assert_eq!(after.text(), "0 .");
    }
    run(&shell, "set -ef").await;
    assert_eq!(run(&shell, "false; echo /*").await.text(), "/*");
}
