//! The commands that stand in for the editor, run by a real POSIX shell.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use super::*;

const AWKWARD: [&str; 10] = [
    "a b",
    "it's \"so\"",
    "$(touch planted)",
    "`touch planted`",
    "'; touch planted; '",
    "-v",
    "x=1",
    "a\nb\\c",
    "*",
    "%s路",
];

/// The output, then the exit code as the same shell sees it afterwards.
fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", &format!("{script}\necho \"exit $?\"")])
        .current_dir(folder)
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

fn run(folder: &Path, call: (&str, Value)) -> String {
    shell(folder, &MINI_SWE_AGENT.script(call))
}

#[test]
fn paths_and_texts_stay_text() {
    for name in AWKWARD {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        assert_eq!(run(root, view(name, Value::Null)), "exit 1\n");
        let (path, text) = (format!("{name}/{name}"), AWKWARD.join("\r\n"));
        assert!(run(root, create(&path, &text)).ends_with("exit 0\n"));
        assert_eq!(fs::read_to_string(root.join(&path)).unwrap(), text);

        fs::write(root.join(&path), "one\n").unwrap();
        for path in [root.join(&path).to_str().unwrap(), &path] {
            assert_eq!(run(root, view(path, Value::Null)), "     1\tone\nexit 0\n");
            assert_eq!(
                run(root, view(path, json!([1, 1]))),
                "     1  one\nexit 0\n"
            );
        }
        assert_eq!(
            run(root, view(name, Value::Null)),
            format!("./{path}\nexit 0\n")
        );
        assert_eq!(fs::read_dir(root).unwrap().count(), 1, "{name}");
    }
}

#[test]
fn a_folder_shows_names_two_levels_deep_and_a_wrong_guess_shows_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for deep in ["a/b/c", ".git/x", "a/node_modules/m"] {
        fs::create_dir_all(root.join(deep)).unwrap();
    }
    fs::write(root.join("secret"), "key").unwrap();
    let listing = shell(root, &PI.script(view(".", Value::Null)));
    let mut names: Vec<_> = listing
        .lines()
        .map(|it| it.trim_start_matches("./"))
        .collect();
    names.sort_unstable();
    assert_eq!(names, ["a", "a/b", "exit 0", "secret"]);
    assert_eq!(
        shell(root, &PI.script(view("secret", Value::Null))),
        "exit 1\n"
    );
}

#[test]
fn a_range_is_shown_and_one_past_the_end_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let lines = |range| run(folder.path(), view("f", range));
    fs::write(folder.path().join("f"), "one\ntwo\nthree").unwrap();
    assert_eq!(lines(json!([2, 2])), "     2  two\nexit 0\n");
    assert_eq!(lines(json!("[3, -1]")), "     3  three\nexit 0\n");
    for range in [
        json!([0, 1]),
        json!([2, 1]),
        json!(["1; touch planted", 2]),
        json!([4, -1]),
        json!([2, 4]),
    ] {
        let output = lines(range);
        assert!(output.contains("view_range") && output.ends_with("exit 1\n"));
    }
}

#[test]
fn create_never_overwrites_or_follows_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::write(root.join("kept"), "mine").unwrap();
    fs::create_dir(root.join("folder")).unwrap();
    symlink("nowhere", root.join("dangling")).unwrap();
    for name in ["kept", "folder", "dangling"] {
        let output = run(root, create(name, "theirs"));
        assert!(output.contains("already exists") && output.ends_with("exit 1\n"));
    }
    assert_eq!(fs::read_to_string(root.join("kept")).unwrap(), "mine");
    assert_eq!(fs::read_dir(root).unwrap().count(), 3);
}

#[test]
fn edits_and_bad_calls_change_nothing_and_exit_1() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["create", "str_replace", "insert", "undo_edit"] {
        let output = run(folder.path(), editor(command, "f", json!({})));
        assert!(output.starts_with("Nothing was changed") && output.ends_with("exit 1\n"));
    }
    for arguments in [
        "",
        "{}",
        "touch planted",
        r#"{"command":["touch","planted"]}"#,
    ] {
        let reply = Api::Chat.calling(&[("bash", arguments)]);
        let parsed = parse_reply(&deliver(Api::Chat, &PI.request(), &reply, usize::MAX));
        let call: Value = parsed.calls[0][2].parse().unwrap();
        let output = shell(folder.path(), call["command"].as_str().unwrap());
        assert!(output.starts_with("Nothing was run") && output.ends_with("exit 1\n"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn create_spells_out_control_characters() {
    let folder = tempfile::tempdir().unwrap();
    let text = "one\r\n\x1b[31m7\\n\\c%s 路\x03\u{85}\ttwo\n";
    let script = MINI_SWE_AGENT.script(create("f", text));
    assert!(!script.contains(['\r', '\x1b', '\x03', '\u{85}']));
    assert!(shell(folder.path(), &script).ends_with("exit 0\n"));
    assert_eq!(fs::read_to_string(folder.path().join("f")).unwrap(), text);
}

#[test]
fn a_create_that_is_too_long_for_a_shell_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for text in ["a".repeat(150_000), "'".repeat(10_000)] {
        let output = run(folder.path(), create("f", &text));
        assert!(output.contains("too long") && output.ends_with("exit 1\n"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    assert!(run(folder.path(), create("f", &"a".repeat(100_000))).ends_with("exit 0\n"));
}

#[test]
fn a_range_of_a_missing_file_or_a_folder_fails() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["absent.txt", "."] {
        assert_eq!(run(folder.path(), view(path, json!([1, 1]))), "exit 1\n");
    }
}
