//! A tree as a job object, which no process leaves.

use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

/// A process and its descendants, which all end when this is dropped or the program dies.
#[derive(Debug)]
pub struct ProcessTree {
    pub(crate) child: Box<dyn ChildWrapper>,
}

impl ProcessTree {
    /// Starts the command in a job of its own, which needs no tag.
    pub fn spawn(command: Command, _tag_prefix: &str) -> io::Result<Self> {
        let child = CommandWrap::from(command)
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        Ok(Self { child })
    }

    /// How the first process ended. The others may run on.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    pub(crate) fn end_group(&mut self) {
        let _already_gone = self.child.start_kill();
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.end_group();
    }
}
