//! A broken project, and a script that repairs it.

use std::{fs, io, path::Path};

use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::json;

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

pub(crate) async fn mock(_root: &Path) -> io::Result<MockProvider> {
    let bash = |command| MockReply::tool_call("bash", json!({"command": command}).to_string());
    let script = [
        bash("ls; bash check.sh").with_reasoning("We need to see what fails."),
        bash("sed -i.old 's/ - / + /' math.sh").with_reasoning("add subtracts."),
        MockReply::tool_call("run_check", "{}"),
        MockReply::text("The check passes."),
        MockReply::text("In math.sh, add now adds. It used to subtract."),
    ];
    let mock = MockProvider::builder().with_script(script);
    mock.with_responder(|_| MockReply::text("My script ends here."))
        .start()
        .await
}
