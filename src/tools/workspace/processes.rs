//! A local process, and the end of everything that it started.

use std::{io, os::unix::process::ExitStatusExt, path::Path, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Process;
#[cfg(target_os = "linux")]
use super::family::Family;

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
    // A name of its own for each, so that a shell inside a shell carries both.
    let tag = format!("DSH_SHELL_{}", uuid::Uuid::new_v4().simple());
    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .current_dir(root)
        .env("PWD", root)
        .env(&tag, "1");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    for name in hidden {
        command.env_remove(name);
    }
    // A session of its own has no terminal, so a password prompt fails and doesn't wait.
    let mut child = CommandWrap::from(command)
        .wrap(ProcessSession)
        .spawn()?
        .into_inner();
    let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let (Some(leader), Some(stdin), Some(stdout)) =
        (leader, child.stdin().take(), child.stdout().take())
    else {
        return Err(io::Error::other("the process ended as it started"));
    };
    #[cfg(target_os = "linux")]
    let family = Family::new(leader, &tag);
    let running = Running {
        child,
        leader,
        #[cfg(target_os = "linux")]
        family: family.clone(),
    };
    Ok(Process {
        #[cfg(target_os = "linux")]
        jobs: Some(Box::new(family)),
        ..Process::new(stdin, stdout, running.wait())
    })
}

/// A process and its descendants, which all end when this is dropped.
struct Running {
    /// Until it is waited for, no other process can take its id.
    child: Box<dyn ChildWrapper>,
    leader: Pid,
    #[cfg(target_os = "linux")]
    family: Family,
}

impl Running {
    async fn wait(mut self) -> Option<i32> {
        let status = self.child.wait().await.ok()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _already_gone = kill_process_group(self.leader, Signal::KILL);
        // `timeout` and `set -m` leave the process group, and daemons leave the session too.
        #[cfg(target_os = "linux")]
        self.family.end_in_background();
    }
}
