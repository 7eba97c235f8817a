//! The required arguments that Minimal's tools don't have.

use super::*;

fn shell_with(argument: &'static str) -> Vec<Entry> {
    let list = String::leak(format!("command* {argument}"));
    vec![("terminal", list, "Runs a shell command.")]
}

#[test]
fn one_that_describes_is_filled_in_and_one_that_rates_gets_the_cautious_value() {
    let summary = json!("Run a shell command");
    for (argument, value) in [
        ("i*:intent", summary.clone()),
        ("reason*", summary.clone()),
        ("toolCallSummary*", summary),
        ("security_risk*:risk", json!("HIGH")),
        ("riskLevel*?:risk", json!("HIGH")),
        ("needs_confirmation*:boolean", json!(true)),
        ("is_dangerous*?:boolean", json!(true)),
        ("SafeToAutoRun*:boolean", json!(false)),
        ("skip_approval*:boolean", json!(false)),
    ] {
        let name = argument.split('*').next().unwrap();
        let expected = json!({"command": "ls", name: value});
        Agent::unknown(&shell_with(argument)).check(bash("ls"), "terminal", expected);
    }
}

#[test]
fn no_value_is_guessed_where_it_could_skip_an_approval() {
    for argument in [
        "max_risk*:risk",
        "risk*:odd-risk",
        "risk*:integer",
        "approved*:boolean",
        "dangerous*:boolean",
        "summary_file*",
        "cwd*",
    ] {
        let decision = Agent::unknown(&shell_with(argument)).decision();
        assert_eq!(decision.reason(), Reason::UnusableShell, "{argument}");
    }
}

#[test]
fn the_advice_is_a_line_that_makes_the_tool_usable() {
    let agent = Agent::unknown(&[
        (
            "terminal",
            "cmd* cwd* wait.for*:boolean",
            "Runs a shell command.",
        ),
        ("read_file", "path* disk*:integer", ""),
        ("edit", "path* old* new* owner*", "The text must be unique."),
    ]);
    let mut settings = String::new();
    let layer = |settings: &str| {
        let policy: Policy = toml::from_str(settings).unwrap();
        MimicLayer::new(policy.with_redo_first_answer(false))
    };
    for _ in ["the shell", "the file tools"] {
        let sent = Api::Chat.send(&layer(&settings), &agent.request(), None, "");
        for line in sent.decision().host().unwrap().advice().unwrap().lines() {
            settings += &format!("{}\n", line.split_once("`fixed`: ").unwrap().1);
        }
    }
    assert!(settings.starts_with(
        r#"shell_tool = { name = "terminal", argument = "cmd", fixed = { cwd = "VALUE", "wait.for" = false } }"#
    ));
    let gets = |call| translate(&layer(&settings), Api::Chat, &agent.request(), call).1;
    assert_eq!(
        gets(("bash", json!({"command": "ls", "cwd": "/"}))),
        json!({"cmd": "ls", "cwd": "VALUE", "wait.for": false})
    );
    assert_eq!(
        gets(view("/a.rs", Value::Null)),
        json!({"path": "/a.rs", "disk": 0})
    );
    assert_eq!(
        gets(replace("/a.rs", "x", "y")),
        json!({"path": "/a.rs", "old": "x", "new": "y", "owner": "VALUE"})
    );
}

#[test]
fn fixed_values_are_saved_only_where_there_are_some() {
    let plain = json!({"name": "put", "path": "p", "content": "c"});
    let mut fixed = plain.clone();
    fixed["fixed"] = json!({"mode": [1]});
    for tool in [plain, fixed] {
        let policy: Policy = serde_json::from_value(json!({"write_tool": tool})).unwrap();
        assert_eq!(json!(policy)["write_tool"], tool);
    }
}
