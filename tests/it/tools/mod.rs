mod editor;
mod guard;
#[cfg(unix)]
mod shell;
mod toolbox;
mod workspace;

use std::path::PathBuf;
#[cfg(unix)]
use std::process::Command;

use dsh_mimic::tools::{LocalWorkspace, Workspace};
use tempfile::TempDir;

/// A workspace one level down in a temporary folder, so that a test can look just outside it.
fn scratch() -> (TempDir, PathBuf, LocalWorkspace) {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().join("root");
    std::fs::create_dir(&root).unwrap();
    let workspace = LocalWorkspace::open(&root).unwrap();
    (outer, workspace.root().into(), workspace)
}

/// Runs the current test again in a child process, after the shell commands in `setup`. True in
/// that child. A test can't safely change its own process's variables or limits.
#[cfg(unix)]
fn is_child_after(setup: &str) -> bool {
    if std::env::var_os("IS_TEST_CHILD").is_some() {
        return true;
    }
    let output = Command::new("bash")
        .args([
            "-c",
            &format!("{setup}; IS_TEST_CHILD=1 exec \"$0\" --exact \"$1\""),
        ])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
    false
}
