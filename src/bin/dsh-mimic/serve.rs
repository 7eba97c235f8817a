//! `dsh-mimic serve`.

use std::io;

use anyhow::{Result, bail};

use crate::{
    note,
    proxy::{Options, Proxy},
    settings::Settings,
};

pub(crate) async fn run(settings: Settings) -> Result<()> {
    let preset = settings.chosen_preset()?;
    let options = Options {
        listen: settings.listen(),
        logs_requests: true,
        gate: None,
    };
    let proxy = Proxy::start(&settings, options).await?;
    // Each stream holds two sockets, and the usual soft limit is 1,024. Without more it serves fewer.
    drop(rlimit::increase_nofile_limit(u64::MAX));
    let mut signals = Signals::new()?;
    let (upstream, provider) = (settings.shown_upstream(), settings.endpoint.provider());
    note(format_args!(
        "preset {preset}, upstream {upstream} ({provider}), listening on http://{}",
        proxy.address()
    ));
    signals.next().await;
    note("stopping once the streams in flight end; signal again to stop now");
    tokio::select! {
        outcome = proxy.stop() => outcome,
        () = signals.next() => bail!("stopped with streams in flight"),
    }
}

/// SIGTERM and Ctrl-C, caught from the moment that this is made.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // A handler stays for good, so these two no longer end the process. Log rotators send
        // SIGHUP, and SIGXFSZ comes when the log or the journal reaches `ulimit -f`.
        drop(signal(SignalKind::hangup())?);
        drop(signal(rustix::process::Signal::XFSZ.as_raw().into())?);
        Ok(Self([
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        ]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
