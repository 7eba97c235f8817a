//! Ends a tree when this program dies without dropping it, as it does on SIGKILL.
//!
//! A small `sh` waits on a pipe that only this program holds, and that the kernel closes at its death.
//! A parent-death signal would reach only the first process, and none of its background jobs.

use std::{env, ffi::OsString, io, process::Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::Pid;
use tokio::process::Command;

/// Dropping it calls the watch off.
#[derive(Debug)]
pub(super) struct Watchdog(Box<dyn ChildWrapper>);

impl Watchdog {
    pub(super) fn spawn(leader: Pid, tag: &str) -> io::Result<Self> {
        let mut path = OsString::from("/usr/bin:/bin:");
        path.extend(env::var_os("PATH"));
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", include_str!("watchdog.sh"), "dsh-mimic-watchdog"])
            .args([&leader.as_raw_nonzero().to_string(), tag])
            .env_clear()
            .env("PATH", path)
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // In its own session, so that a signal to this program's process group misses it.
        match CommandWrap::from(command).wrap(ProcessSession).spawn() {
            Ok(child) => Ok(Self(child.into_inner())),
            Err(error) => Err(io::Error::other(format!("can't start /bin/sh: {error}"))),
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Before its pipe closes, or it would act on ids that may since have been reused.
        let _already_gone = self.0.start_kill();
    }
}
