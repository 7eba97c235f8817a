//! Starts a program for a local workspace.

use std::{
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use tokio::runtime::Handle;

use super::{Process, windows};
use crate::process_tree::ProcessTree;

pub(super) fn find(program: &str) -> Option<PathBuf> {
    if cfg!(windows) && program == "bash" {
        return windows::git_bash();
    }
    which::which(program).ok()
}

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
    let mut command = if cfg!(windows) {
        tokio::process::Command::new(find(program).ok_or(io::ErrorKind::NotFound)?)
    } else {
        tokio::process::Command::new(program)
    };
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
    // No `hidden` can spell a name that is not UTF-8.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_none()) {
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
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Some(128 + signal);
        }
        status.code()
    }
}

impl Drop for EndsInBackground {
    fn drop(&mut self) {
        if let (Some(mut tree), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            tree.end_group();
            // A runtime that shuts down drops the tasks that have not started, which ends it too.
            runtime.spawn_blocking(move || drop(tree));
        }
    }
}
