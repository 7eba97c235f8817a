//! A broken project, and a script that repairs it.

use std::{fs, io, path::Path};

use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::{Value, json};

pub(crate) const TASKS: [&str; 2] = [
    "Repair the project, so that check.sh passes.",
    "What did you change?",
];

const LIBRARY: &str = "add() {\n  echo $(($1 - $2))\n}\n";
const CHECK: &str = r#". ./math.sh
sum=$(add 2 3)
[ "$sum" = 5 ] || { echo "FAIL: add 2 3 gave $sum"; exit 1; }
echo PASS
"#;

pub(crate) fn broken_project() -> io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("math.sh"), LIBRARY)?;
    fs::write(folder.path().join("check.sh"), CHECK)?;
    Ok(folder)
}

pub(crate) async fn mock(root: &Path, has_bash: bool) -> io::Result<MockProvider> {
    let call = |name, arguments: Value| MockReply::tool_call(name, arguments.to_string());
    let check = || {
        if has_bash {
            return call("bash", json!({"command": "bash check.sh"}));
        }
        call(
            "str_replace_editor",
            json!({"command": "view", "path": root.join("check.sh")}),
        )
    };
    let path = root.join("math.sh");
    let fix =
        json!({"command": "str_replace", "path": path, "old_str": "$1 - $2", "new_str": "$1 + $2"});
    let script = [
        call(
            "str_replace_editor",
            json!({"command": "view", "path": root}),
        )
        .with_reasoning("We need to look at the project."),
        check(),
        call(
            "str_replace_editor",
            json!({"command": "view", "path": path}),
        ),
        call("str_replace_editor", fix).with_reasoning("add subtracts."),
        check(),
        MockReply::text("That was the repair."),
        call("count_lines", json!({})),
        MockReply::text("One line of math.sh: add now adds."),
    ];
    let mock = MockProvider::builder().with_script(script);
    mock.with_responder(|_| MockReply::text("My script ends here."))
        .start()
        .await
}

/// Looks at the folder itself, whatever the script said.
pub(crate) fn is_repaired(root: &Path) -> io::Result<bool> {
    Ok(fs::read_to_string(root.join("math.sh"))?.contains("$1 + $2"))
}
