//! Runs a command as if the shell had started it: the terminal and the exit code are its own.

use std::{io, process::ExitStatus};

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

use crate::{
    exit::Exit,
    signals::{Signal, Signals},
};

/// What the caller of [`run`] catches, so that only the command's end ends this process.
pub(crate) const SIGNALS: &[Signal] = &[
    Signal::Interrupt,
    Signal::Quit,
    Signal::Terminate,
    Signal::Hangup,
];

pub(crate) async fn run(mut command: Command, signals: Signals) -> Result<Exit> {
    let child = command
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("can't start {}", command.as_std().get_program().display()))?;
    Ok(wait(child, signals).await?.into())
}

/// Meanwhile, each signal does what it would have done to the agent alone.
#[cfg(unix)]
async fn wait(mut agent: Child, mut signals: Signals) -> io::Result<ExitStatus> {
    use rustix::process::{self, Pid, WaitId, WaitIdOptions, kill_process};
    use tokio::signal::unix::{SignalKind, signal};

    let Some(id) = agent.id().and_then(|id| Pid::from_raw(id.cast_signed())) else {
        return agent.wait().await;
    };
    let has_terminal = std::fs::File::open("/dev/tty").is_ok();
    let mut agent_changes = signal(SignalKind::child())?;
    loop {
        // Some agents suspend only themselves at Ctrl-Z, and the shell waits for us.
        let stopped = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
        if has_terminal && matches!(process::waitid(WaitId::Pid(id), stopped), Ok(Some(_))) {
            kill_process(process::getpid(), process::Signal::TSTP)?;
        }
        tokio::select! {
            status = agent.wait() => return status,
            _ = agent_changes.recv() => {}
            signal = signals.next() => {
                // A terminal has sent these to the agent too, and many quit at a second Ctrl-C.
                let is_typed = has_terminal && matches!(signal, Signal::Interrupt | Signal::Quit);
                if !is_typed {
                    let _already_gone = kill_process(id, signal.number());
                }
            }
        }
    }
}

/// The console sends its events to every process on it, so there is nothing to pass on.
#[cfg(windows)]
async fn wait(mut agent: Child, mut signals: Signals) -> io::Result<ExitStatus> {
    let out_of_time = async {
        while !matches!(signals.next().await, Signal::Terminate) {}
        // Windows ends us five seconds after the console is closed, and our files must be gone by then.
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    };
    tokio::select! {
        status = agent.wait() => return status,
        () = out_of_time => agent.start_kill()?,
    }
    agent.wait().await
}
