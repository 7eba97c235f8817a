//! Runs a command as if the shell had started it: the terminal and the exit code are its own.

use std::{
    io,
    process::{ExitCode, ExitStatus},
};

use anyhow::{Context, Result};
use tokio::process::Command;

pub(crate) async fn run(mut command: Command, mut signals: Signals) -> Result<ExitCode> {
    let mut child = command
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("can't start {}", command.as_std().get_program().display()))?;
    let id = child.id();
    loop {
        tokio::select! {
            status = child.wait() => return Ok(exit_code(status?)),
            () = signals.follow_next(id) => {}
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
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process, waitid};

/// The signals that would end this process, caught from the moment that this is made.
#[cfg(unix)]
pub(crate) struct Signals {
    streams: Vec<(Signal, tokio::signal::unix::Signal)>,
    has_terminal: bool,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        let streams = [
            Signal::INT,
            Signal::QUIT,
            Signal::TERM,
            Signal::HUP,
            Signal::CHILD,
        ]
        .map(|signal| Ok((signal, tokio::signal::unix::signal(signal.as_raw().into())?)));
        Ok(Self {
            streams: streams.into_iter().collect::<io::Result<_>>()?,
            has_terminal: std::fs::File::open("/dev/tty").is_ok(),
        })
    }

    async fn next(&mut self) -> Signal {
        use std::task::Poll;
        std::future::poll_fn(|cx| {
            for (signal, stream) in &mut self.streams {
                if stream.poll_recv(cx).is_ready() {
                    return Poll::Ready(*signal);
                }
            }
            Poll::Pending
        })
        .await
    }

    /// Waits for a signal, and does what it would have done to the agent alone.
    async fn follow_next(&mut self, agent: Option<u32>) {
        let signal = self.next().await;
        let Some(agent) = agent.and_then(|id| Pid::from_raw(id.try_into().ok()?)) else {
            return;
        };
        // Sending fails only if the agent has just ended.
        let _ = match signal {
            // Some agents suspend only themselves at Ctrl-Z, and the shell waits for us.
            Signal::CHILD if self.has_terminal && is_suspended(agent) => {
                kill_process(getpid(), Signal::TSTP)
            }
            Signal::CHILD => Ok(()),
            // The terminal has sent these to the agent too, and many agents quit at a second Ctrl-C.
            Signal::INT | Signal::QUIT if self.has_terminal => Ok(()),
            _ => kill_process(agent, signal),
        };
    }
}

#[cfg(unix)]
fn is_suspended(child: Pid) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
    matches!(waitid(WaitId::Pid(child), options), Ok(Some(_)))
}

#[cfg(windows)]
pub(crate) struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    /// The console sends Ctrl-C to every process on it.
    async fn follow_next(&mut self, _agent: Option<u32>) {
        self.0.recv().await;
    }
}
