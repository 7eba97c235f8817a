//! Catches the signals that would end the command.

use std::{future::pending, io};

use futures_util::{
    StreamExt,
    stream::{self, BoxStream, SelectAll},
};

/// Windows has only the first two.
#[derive(Clone, Copy)]
pub(crate) enum Signal {
    /// Ctrl-C, and on Windows Ctrl-Break.
    Interrupt,
    /// On Windows, a closed console.
    Terminate,
    Hangup,
    Quit,
}

pub(crate) struct Signals(SelectAll<BoxStream<'static, Signal>>);

impl Signals {
    /// From now on, none of these ends the process.
    ///
    /// One that was ignored at the start, as under `nohup`, is left ignored. So it never arrives,
    /// and the programs that we start ignore it too.
    pub(crate) fn catch(signals: &[Signal]) -> io::Result<Self> {
        // The exception: while SIGCHLD is ignored, no child's end can be waited for.
        #[cfg(unix)]
        disregard(rustix::process::Signal::CHILD)?;
        let arrivals = signals.iter().map(|signal| signal.arrivals());
        arrivals.collect::<io::Result<_>>().map(Self)
    }

    pub(crate) async fn next(&mut self) -> Signal {
        match self.0.next().await {
            Some(signal) => signal,
            None => pending().await,
        }
    }
}

#[cfg(unix)]
impl Signal {
    pub(crate) fn number(self) -> rustix::process::Signal {
        match self {
            Self::Interrupt => rustix::process::Signal::INT,
            Self::Terminate => rustix::process::Signal::TERM,
            Self::Hangup => rustix::process::Signal::HUP,
            Self::Quit => rustix::process::Signal::QUIT,
        }
    }

    fn arrivals(self) -> io::Result<BoxStream<'static, Self>> {
        if self.is_ignored() {
            return Ok(stream::empty().boxed());
        }
        let mut caught = tokio::signal::unix::signal(self.number().as_raw().into())?;
        let arrivals = stream::poll_fn(move |cx| caught.poll_recv(cx));
        Ok(arrivals.map(move |()| self).boxed())
    }

    /// Asking the system takes unsafe code, so this asks a shell. It inherits what we ignore, and
    /// can't trap a signal that was ignored at its start.
    fn is_ignored(self) -> bool {
        let number = self.number().as_raw();
        let script = format!("trap 'exit 1' {number}; kill -{number} $$");
        let mut shell = std::process::Command::new("/bin/sh");
        let ran = shell.env_clear().args(["-c", &script]).output();
        ran.is_ok_and(|ran| ran.status.success())
    }
}

#[cfg(windows)]
impl Signal {
    fn arrivals(self) -> io::Result<BoxStream<'static, Self>> {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        let arrivals = match self {
            Self::Interrupt => {
                let (mut one, mut other) = (ctrl_c()?, ctrl_break()?);
                let one = stream::poll_fn(move |cx| one.poll_recv(cx));
                stream::select(one, stream::poll_fn(move |cx| other.poll_recv(cx))).boxed()
            }
            Self::Terminate => {
                let mut closed = ctrl_close()?;
                stream::poll_fn(move |cx| closed.poll_recv(cx)).boxed()
            }
            Self::Hangup | Self::Quit => stream::empty().boxed(),
        };
        Ok(arrivals.map(move |()| self).boxed())
    }
}

/// From now on the signal does nothing here. Unlike an ignored one, it keeps its usual effect in
/// the programs that we start.
#[cfg(unix)]
pub(crate) fn disregard(signal: rustix::process::Signal) -> io::Result<()> {
    // A handler stays for good, though nobody listens.
    tokio::signal::unix::signal(signal.as_raw().into()).map(drop)
}
