//! A tree as a session of its own.

use std::{io, process::ExitStatus, sync::Arc};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

#[cfg(target_os = "linux")]
use super::family;
use super::watchdog::Watchdog;

/// A process and its descendants, which all end when this is dropped or the program dies, even by SIGKILL.
///
/// Only on Linux are those found that have left its process group.
#[derive(Debug)]
pub struct ProcessTree {
    /// Until it is waited for, no other process can take its id.
    pub(crate) child: Box<dyn ChildWrapper>,
    leader: Pid,
    /// A variable that they all inherit.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    tag: Arc<str>,
    has_ended: bool,
    watchdog: Option<Watchdog>,
}

impl ProcessTree {
    /// Starts the command in a session of its own. With no terminal there, Ctrl-C does not reach
    /// it, and a password prompt fails and doesn't wait.
    ///
    /// Its descendants are known by a variable that they inherit, whose name starts with `tag_prefix`.
    pub fn spawn(mut command: Command, tag_prefix: &str) -> io::Result<Self> {
        // A name of its own for each, so that a tree inside a tree carries both.
        let tag = format!("{tag_prefix}_{}", uuid::Uuid::new_v4().simple());
        command.env(&tag, "1");
        let child = CommandWrap::from(command)
            .wrap(ProcessSession)
            .spawn()?
            .into_inner();
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let mut tree = Self {
            leader: leader.ok_or_else(|| io::Error::other("the process ended as it started"))?,
            child,
            tag: tag.into(),
            has_ended: false,
            watchdog: None,
        };
        tree.watchdog = Some(Watchdog::spawn(tree.leader, &tree.tag)?);
        Ok(tree)
    }

    /// How the first process ended. The others may run on.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Ends them all. It blocks while it looks for them.
    pub fn end(&mut self) {
        if self.has_ended {
            return;
        }
        self.has_ended = true;
        self.end_group();
        // `timeout` and `set -m` leave the process group, and daemons leave the session too.
        #[cfg(target_os = "linux")]
        family::kill_all(|| self.family().members());
        self.watchdog = None;
    }

    /// Kills the process group, without scanning /proc.
    pub(crate) fn end_group(&mut self) {
        let _already_gone = kill_process_group(self.leader, Signal::KILL);
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn family(&self) -> family::Family {
        family::Family {
            leader: self.leader,
            tag: self.tag.clone(),
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.end();
    }
}
