//! Runs a command as if the shell had started it: the terminal and the exit code are its own.

use std::{
    io,
    process::{ExitCode, ExitStatus},
};

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

pub(crate) async fn run(mut command: Command, mut signals: Signals) -> Result<ExitCode> {
    let mut child = command
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("can't start {}", command.as_std().get_program().display()))?;
    loop {
        tokio::select! {
            status = child.wait() => return Ok(exit_code(status?)),
            () = signals.next() => signals.pass_on(&child),
        }
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    code.map_or(ExitCode::FAILURE, ExitCode::from)
}

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};

/// The signals that would end this process, caught from the moment that this is made.
#[cfg(unix)]
pub(crate) struct Signals {
    streams: Vec<(Signal, tokio::signal::unix::Signal)>,
    caught: Option<Signal>,
    has_terminal: bool,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        let streams = [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP]
            .map(|signal| Ok((signal, tokio::signal::unix::signal(signal.as_raw().into())?)));
        Ok(Self {
            streams: streams.into_iter().collect::<io::Result<_>>()?,
            caught: None,
            has_terminal: std::fs::File::open("/dev/tty").is_ok(),
        })
    }

    async fn next(&mut self) {
        use std::task::Poll;
        std::future::poll_fn(|cx| {
            for (signal, stream) in &mut self.streams {
                if stream.poll_recv(cx).is_ready() {
                    self.caught = Some(*signal);
                    return Poll::Ready(());
                }
            }
            Poll::Pending
        })
        .await;
    }

    fn pass_on(&mut self, child: &Child) {
        let pid = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let Some((pid, signal)) = pid.zip(self.caught.take()) else {
            return;
        };
        // The terminal has sent these to the agent too, and many agents quit at a second Ctrl-C.
        let is_from_keyboard = self.has_terminal && [Signal::INT, Signal::QUIT].contains(&signal);
        if !is_from_keyboard {
            // It fails only if the agent has just ended.
            let _ = kill_process(pid, signal);
        }
    }
}

#[cfg(windows)]
pub(crate) struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }

    /// The console sends Ctrl-C to every process on it.
    fn pass_on(&mut self, _child: &Child) {}
}
