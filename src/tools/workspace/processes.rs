//! Starts a program for a local workspace.

use std::{io, os::unix::process::ExitStatusExt, path::Path, process::Stdio};

use tokio::runtime::Handle;

use super::Process;
use crate::process_tree::ProcessTree;

pub(super) fn spawn(
    root: &Path,
    program: &str,
    arguments: &[&str],
    hidden: &[String],
) -> io::Result<Process> {
    if !root.is_dir() {
        return Err(io::Error::other(format!(
            "the workspace, {}, is gone",
            root.display()
        )));
    }
    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .current_dir(root)
        .env("PWD", root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    for name in hidden {
        command.env_remove(name);
    }
    let mut tree = ProcessTree::spawn(command, "DSH_SHELL")?;
    let (Some(stdin), Some(stdout)) = (tree.child.stdin().take(), tree.child.stdout().take())
    else {
        return Err(io::Error::other("the process has no pipes"));
    };
    Ok(Process {
        #[cfg(target_os = "linux")]
        jobs: Some(Box::new(super::jobs::StampedJobs::new(tree.family()))),
        ..Process::new(stdin, stdout, EndsInBackground(Some(tree)).wait())
    })
}

/// Its drop leaves the search for the tree's processes to a blocking thread.
struct EndsInBackground(Option<ProcessTree>);

impl EndsInBackground {
    async fn wait(mut self) -> Option<i32> {
        let status = self.0.as_mut()?.wait().await.ok()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }
}

impl Drop for EndsInBackground {
    fn drop(&mut self) {
        if let (Some(tree), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            tree.end_group();
            // A runtime that shuts down drops the tasks that have not started, which ends it too.
            runtime.spawn_blocking(move || drop(tree));
        }
    }
}
