//! A command, and every process that it starts.

use std::{fs, io, process::ExitStatus, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::process::Command;

/// All of them end when this is dropped.
pub(super) struct Processes {
    first: Box<dyn ChildWrapper>,
    group: Option<Pid>,
    /// A variable that they inherit. Agents start their shells in groups of their own.
    tag: String,
}

impl Processes {
    /// In a session of its own, it has no terminal to ask at, and does not hear Ctrl-C.
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        let tag = format!("MIMIC_TRIAL_{}", uuid::Uuid::new_v4().simple());
        command.env(&tag, "1");
        let first = CommandWrap::from(command)
            .wrap(ProcessSession)
            .spawn()?
            .into_inner();
        let group = first.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok(Self { first, group, tag })
    }

    /// How the command ended. At the limit it gives `None`, and ends them all.
    pub(super) async fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        if let Ok(status) = tokio::time::timeout(limit, self.first.wait()).await {
            return status.map(Some);
        }
        self.end();
        self.first.wait().await.map(|_| None)
    }

    fn end(&mut self) {
        // Those that have ended already need no signal.
        if let Some(group) = self.group.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
        // One that is found may have started another meanwhile.
        for _ in 0..10 {
            let killed = self
                .tagged()
                .filter(|&pid| kill_process(pid, Signal::KILL).is_ok());
            if killed.count() == 0 {
                break;
            }
        }
    }

    /// Only Linux shows them.
    fn tagged(&self) -> impl Iterator<Item = Pid> {
        fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
                let variables = fs::read(entry.path().join("environ")).ok()?;
                memchr::memmem::find(&variables, self.tag.as_bytes()).map(|_| pid)
            })
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.end();
    }
}
