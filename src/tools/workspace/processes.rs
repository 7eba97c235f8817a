//! A local process, and the end of everything that it started.

use std::{io, os::unix::process::ExitStatusExt, path::Path, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Process;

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
    let family = Family { child, leader, tag };
    Ok(Process::new(stdin, stdout, family.wait()))
}

/// A process and its descendants, which all end when this is dropped.
struct Family {
    child: Box<dyn ChildWrapper>,
    leader: Pid,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    tag: String,
}

impl Family {
    async fn wait(mut self) -> Option<i32> {
        let status = self.child.wait().await.ok()?;
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    /// `timeout` and `set -m` leave the process group, and daemons leave the session too.
    #[cfg(target_os = "linux")]
    fn kill_strays(&self) {
        let is_ours = |pid: Pid| {
            let read = |file| std::fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero()));
            let session = |stat: Vec<u8>| -> Option<i32> {
                let after_name = &stat[memchr::memrchr(b')', &stat)?..];
                str::from_utf8(after_name)
                    .ok()?
                    .split(' ')
                    .nth(4)?
                    .parse()
                    .ok()
            };
            read("stat").ok().and_then(session) == Some(self.leader.as_raw_nonzero().get())
                || read("environ")
                    .is_ok_and(|all| memchr::memmem::find(&all, self.tag.as_bytes()).is_some())
        };
        let mut killed = std::collections::HashSet::new();
        // One may fork between the listing and its signal, so look until nothing is new.
        for _ in 0..100 {
            let before = killed.len();
            let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
            for pid in
                entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
            {
                if is_ours(pid) && killed.insert(pid) {
                    let _already_gone = rustix::process::kill_process(pid, Signal::KILL);
                }
            }
            if killed.len() == before {
                break;
            }
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _already_gone = kill_process_group(self.leader, Signal::KILL);
        #[cfg(target_os = "linux")]
        self.kill_strays();
    }
}
