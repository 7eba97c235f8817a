//! The shell against spawning, the editor against a plain atomic rewrite, and ending a shell in a crowd.

mod support;

use std::{
    fs,
    io::Write,
    time::{Duration, Instant},
};

use dsh_mimic::tools::{Editor, LocalWorkspace, Shell, Tool};
use serde_json::json;
use support::{race, report};
use tokio::runtime::Builder;

const START_JOB: &str = r#"{"command":"sleep 99 &"}"#;

#[tokio::main]
async fn main() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = LocalWorkspace::open(folder.path()).unwrap();

    let shell = Shell::new(workspace.clone());
    let (spawned, ours) = race(
        501,
        async || {
            let output = tokio::process::Command::new("bash")
                .args(["-c", "echo hi"])
                .output()
                .await;
            assert_eq!(output.unwrap().stdout, b"hi\n");
        },
        async || assert_eq!(shell.call(r#"{"command":"echo hi"}"#).await.text(), "hi"),
    )
    .await;
    report(
        "shell, a trivial call: faster than spawning bash -c",
        spawned,
        ours,
    );

    let path = folder.path().join("large.rs");
    let half = "    let total = first + second; // 合计\n".repeat(120_000);
    fs::write(&path, format!("{half}needle{half}")).unwrap();
    let editor = Editor::new(workspace);
    let call =
        json!({"command": "str_replace", "path": path, "old_str": "needle", "new_str": "needle!"});
    let (ours, plain) = race(
        31,
        async || assert!(!editor.call(&call.to_string()).await.is_error()),
        async || {
            let mut staged = tempfile::NamedTempFile::new_in(folder.path()).unwrap();
            staged.write_all(&fs::read(&path).unwrap()).unwrap();
            staged.as_file().sync_all().unwrap();
            staged.persist(&path).unwrap();
        },
    )
    .await;
    report(
        "editor, str_replace in 10 MB: time against read and write",
        ours,
        plain,
    );

    let workspace = LocalWorkspace::open(folder.path()).unwrap();
    let alone = ending_time(&workspace);
    let mut crowd = Vec::new();
    for _ in 0..200 {
        let shell = Shell::new(workspace.clone());
        assert!(!shell.call(START_JOB).await.is_error());
        crowd.push(shell);
    }
    report(
        "shell, ending one: time among 200 others against alone",
        ending_time(&workspace),
        alone,
    );
}

/// The median time to drop a shell and then its runtime, which waits for the work in the background.
fn ending_time(workspace: &LocalWorkspace) -> Duration {
    let end_one = || {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let shell = Shell::new(workspace.clone());
        assert!(!runtime.block_on(shell.call(START_JOB)).is_error());
        let start = Instant::now();
        runtime.block_on(async { drop(shell) });
        drop(runtime);
        start.elapsed()
    };
    let mut times: Vec<_> = tokio::task::block_in_place(|| (0..51).map(|_| end_one()).collect());
    times.sort();
    times[times.len() / 2]
}
