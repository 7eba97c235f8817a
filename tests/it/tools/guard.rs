//! Commands here are classified, never run.

use std::time::Duration;

use dsh_mimic::tools::{Guard, GuardMode};
use serde_json::{Value, json};

#[test]
fn every_guard_case_holds() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../cases/guard.json")).unwrap();
    for case in cases {
        let command = case["command"].as_str().unwrap();
        assert_eq!(
            Guard::strict().check(command).is_err(),
            case["blocked"],
            "{command}"
        );
    }
}

#[test]
fn other_spellings_of_a_wide_search_are_blocked() {
    for command in [
        "find // -name x",
        "find /usr/.. -name x",
        "find /* -name x",
        "\\find -L '/' \\( -name x \\)",
        "find . /sys/ -maxdepth 3",
        "find 2>/dev/null / -name x",
        "find /proc/$pid",
        "grep x / --recursive",
        "grep -d recurse x /",
        "egrep -rnA 3 -- -x /",
        "grep -r --include '*.rs' -ex /",
        "rg -g '*.rs' x /",
        "sudo -u me timeout -s KILL 5s env A=1 nice -n 5 find /",
        "time ls --recursive /",
        "true && { for x in a; do ls -R / | head; done; }",
        "x=`find /`",
        "cat <(find /)",
        "cat <<X\n$(find /)\nX",
        "bash -lc 'find / -name x'",
        "eval \"find /\"",
        "cd / && find . -name x",
        "cd /proc; rg x",
        "cd /; false || rg x",
        "bash -c \"echo a\nfind / -name x\"",
        "sudo --user root find /",
        "sudo -iu me timeout --signal KILL 5 find /",
        "find / -name {\u{f024b},a}",
    ] {
        let blocked = Guard::strict().check(command).expect_err(command);
        assert!(blocked.to_string().contains("Narrow the search"));
    }
}

#[test]
fn narrow_searches_and_mere_mentions_pass() {
    for command in [
        "find . -path /proc -prune",
        "find . -exec cp {} / \\;",
        "find / -maxdepth 1",
        "find \"$root\"/ -name x",
        "find /$name",
        "grep -r x . /dev/null",
        "grep -e -r /proc/cpuinfo",
        "grep -rA 3 /proc src",
        "rg /dev/sda",
        "rg -r / x src",
        "ls -r /",
        "git grep -r x /",
        "(cd /; ls); find .",
        "cd /; cd app; find .",
        "cd /; cd \"$project\"; find .",
        "true # find /",
        "pushd /; ls; popd; grep -r x .",
        "cd / && ps aux | rg x",
        "cd / && rg --version && command -v rg",
        "ls {\u{f0001}} {1..\u{10ffff}}",
        "echo 'unclosed find /",
    ] {
        assert!(Guard::strict().check(command).is_ok(), "{command}");
    }
}

#[test]
fn deep_nesting_gets_an_answer() {
    assert!(
        Guard::strict()
            .check(&format!(
                "{}find /{}",
                "( ".repeat(2_000),
                " )".repeat(2_000)
            ))
            .is_err()
    );
    for open in ["$(", "\"${", "[[ ", "<<", "eval ", "<<A\n$("] {
        assert!(
            Guard::strict()
                .check(&format!("{}ls", open.repeat(9_000)))
                .is_ok()
        );
    }
}

#[test]
fn modes_decide_what_is_done() {
    let seconds = |seconds| Some(Duration::from_secs(seconds));
    for (mode, timeouts) in [
        (GuardMode::Strict, [seconds(300), seconds(5), seconds(900)]),
        (GuardMode::Timeout, [seconds(300), seconds(5), seconds(900)]),
        (GuardMode::Off, [None, seconds(5), seconds(901)]),
    ] {
        let guard = Guard::strict().with_mode(mode);
        assert_eq!(
            [None, seconds(5), seconds(901)].map(|asked| guard.timeout(asked)),
            timeouts
        );
        assert_eq!(guard.check("find /").is_err(), mode == GuardMode::Strict);
    }
}

#[test]
fn settings_load_through_serde() {
    let load =
        |settings| serde_json::from_value::<Guard>(settings).map_err(|error| error.to_string());
    let guard =
        load(json!({"mode": "Timeout", "default_timeout_seconds": 1.5, "max_timeout_seconds": 2}))
            .unwrap();
    assert!(guard.check("find /").is_ok());
    assert_eq!(guard.timeout(None), Some(Duration::from_millis(1500)));
    assert_eq!(
        guard.timeout(Some(Duration::MAX)),
        Some(Duration::from_secs(2))
    );
    assert!(
        load(json!({"timeout": 1}))
            .unwrap_err()
            .contains("max_timeout_seconds")
    );
    assert!(
        load(json!({"max_timeout_seconds": -1}))
            .unwrap_err()
            .contains("above 0")
    );
}
