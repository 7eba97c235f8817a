//! The commands that stand in for the editor, run by a real POSIX shell.

use std::{fs, path::Path, process::Command};

use super::*;

/// The output, then the exit code as the same shell sees it afterwards.
fn run(folder: &Path, name: &str, arguments: impl ToString) -> String {
    let request = with_shell(Api::Chat, "Bash", &["command"], &[]);
    let reply = Api::Chat.calling(&[(name, &arguments.to_string())]);
    let [_, called, arguments] = &hear(&deliver(Api::Chat, &request, &reply, usize::MAX)).calls[0];
    assert_eq!(called, "Bash");
    let script = format!(
        "{}\necho \"exit $?\"",
        arguments.parse::<Value>().unwrap()["command"]
            .as_str()
            .unwrap()
    );
    let output = Command::new("sh")
        .args(["-c", &script])
        .current_dir(folder)
        .env("LC_ALL", "C")
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

fn view(folder: &Path, path: impl AsRef<Path>, range: Value) -> String {
    run(
        folder,
        "str_replace_editor",
        json!({"command": "view", "path": path.as_ref(), "view_range": range}),
    )
}

#[test]
fn paths_stay_text() {
    for name in [
        "a b",
        "it's \"so\"",
        "$(touch planted)",
        "`touch planted`",
        "'; touch planted; '",
        "-v",
        "x=1",
        "a\nb\\",
        "*",
        "%s路",
    ] {
        let folder = tempfile::tempdir().unwrap();
        assert!(view(folder.path(), name, Value::Null).ends_with(&format!("{name}\nexit 1\n")));
        fs::write(folder.path().join(name), "one\n").unwrap();
        for path in [folder.path().join(name), name.into()] {
            assert_eq!(
                view(folder.path(), path, Value::Null),
                "     1  one\nexit 0\n",
                "{name}"
            );
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "{name}");
    }
}

#[test]
fn ranges_and_folders_are_viewed() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for deep in ["a/b/c", ".git/x", "a/node_modules/m"] {
        fs::create_dir_all(root.join(deep)).unwrap();
    }
    fs::write(root.join("f"), "one\ntwo\nthree").unwrap();
    assert_eq!(
        view(root, root, Value::Null),
        ".\n./a\n./a/b\n./f\nexit 0\n"
    );
    assert_eq!(view(root, "f", json!([2, 2])), "     2  two\nexit 0\n");
    assert_eq!(view(root, "f", json!("[3, -1]")), "     3  three\nexit 0\n");
    for range in [json!([0, 1]), json!([2, 1]), json!(["1; touch planted", 2])] {
        let output = view(root, "f", range);
        assert!(output.contains("`view_range`") && output.ends_with("exit 1\n"));
    }
}

#[test]
fn edits_and_bad_calls_change_nothing_and_exit_1() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["create", "str_replace", "insert"] {
        let arguments =
            json!({"command": command, "path": folder.path().join("f"), "file_text": "x"});
        let output = run(folder.path(), "str_replace_editor", arguments);
        assert!(
            output.starts_with("Nothing was changed")
                && output.ends_with("tools now on offer.\nexit 1\n")
        );
    }
    for arguments in [
        "",
        "{}",
        "touch planted",
        r#"{"command":["touch","planted"]}"#,
    ] {
        let output = run(folder.path(), "bash", arguments);
        assert!(output.starts_with("Nothing was run") && output.ends_with("exit 1\n"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
