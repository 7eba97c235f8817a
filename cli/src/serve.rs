//! `dsh-mimic serve`.

use anyhow::{Result, bail};

use crate::{
    note,
    proxy::{Options, Proxy},
    settings::Settings,
    signals::{Signal, Signals},
};

pub(crate) async fn run(settings: Settings) -> Result<()> {
    let preset = settings.policy.preset();
    let options = Options {
        listen: settings.listen(),
        logs_requests: true,
        gate: None,
        allowance: None,
        switch_secret: None,
    };
    // In huge pages, the unused room in each stream's buffers is resident too, which takes a third
    // more memory. Children would inherit this, so the commands that start agents do without it.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // Before the port opens, since whoever gets an answer may signal at once.
    let mut signals = Signals::catch(&[Signal::Interrupt, Signal::Terminate])?;
    // Log rotators send SIGHUP, and SIGXFSZ comes when the log or the journal reaches `ulimit -f`.
    #[cfg(unix)]
    for signal in [rustix::process::Signal::HUP, rustix::process::Signal::XFSZ] {
        crate::signals::disregard(signal)?;
    }
    let proxy = Proxy::start(&settings, options).await?;
    // Each stream holds two sockets, and the usual soft limit is 1,024. Without more it serves fewer.
    drop(rlimit::increase_nofile_limit(u64::MAX));
    let (upstream, provider) = (settings.shown_upstream(), settings.endpoint.provider());
    note(format_args!(
        "preset {preset}, upstream {upstream} ({provider}), listening on http://{}",
        proxy.address()
    ));
    signals.next().await;
    note("stopping once the streams in flight end; signal again to stop now");
    let cutoff = proxy.cutoff();
    tokio::select! {
        outcome = proxy.stop() => outcome,
        _ = signals.next() => { cutoff.await; bail!("stopped with streams in flight") }
    }
}
