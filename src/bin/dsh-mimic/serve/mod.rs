//! `dsh-mimic serve`.

mod proxy;
mod refusal;
mod tally;
mod upstream;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use axum::{Router, routing::get, serve::ListenerExt};
use proxy::Proxy;
use tokio::net::{TcpListener, TcpSocket};

use crate::{note, settings::Settings};

const CHOOSE_A_PRESET: &str = "choose a preset with --preset. It decides whether your agent's rules reach the model:

  mimic           Its tools return in request 2. Its system prompt never does. The most measured flow.
  anchor          Its prompt returns in request 2 as a user message. Scored no better than native in one run.
  anchor-restore  Its prompt and its tools both return in request 2. Only request 1 differs. Not measured.
  minimal         Neither returns: the model only ever sees the Minimal tools.
  native          Nothing is bootstrapped. A baseline, with the provider's quirks still fitted.

Under all but native, the model chooses its first call without your agent's rules.";

pub(crate) async fn run(settings: Settings) -> Result<()> {
    let Some(preset) = settings.chosen.preset else {
        bail!(CHOOSE_A_PRESET);
    };
    let listener = listen(&settings)
        .await
        .with_context(|| format!("can't listen on {}", settings.listen()))?;
    // Each stream holds two sockets, and the usual soft limit is 1,024. Without more it serves fewer.
    drop(rlimit::increase_nofile_limit(u64::MAX));
    let proxy = Arc::new(Proxy::new(&settings)?);
    let app = Router::new()
        .route("/healthz", get(proxy::health).fallback(proxy::forward))
        .fallback(proxy::forward)
        .with_state(proxy.clone());

    let mut signals = Signals::new()?;
    let (upstream, provider) = (settings.shown_upstream(), settings.endpoint.provider());
    note(format_args!(
        "preset {preset}, upstream {upstream} ({provider}), listening on http://{}",
        listener.local_addr()?
    ));
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let server = axum::serve(listener, app).with_graceful_shutdown(async { drop(stopped.await) });
    let stopping = async {
        signals.next().await;
        note("stopping once the streams in flight end; signal again to stop now");
        drop(stop);
        tokio::select! {
            () = signals.next() => bail!("stopped with streams in flight"),
            () = stays_idle(&proxy) => Ok(()),
        }
    };
    tokio::select! {
        outcome = server => Ok(outcome?),
        outcome = stopping => outcome,
    }
}

/// A caller that never finishes sending its request would keep the server from stopping.
async fn stays_idle(proxy: &Proxy) {
    let mut idle_seconds = 0;
    while idle_seconds < 5 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        idle_seconds = if proxy.is_idle() { idle_seconds + 1 } else { 0 };
    }
}

async fn listen(settings: &Settings) -> Result<TcpListener> {
    let addresses = tokio::net::lookup_host(settings.listen())
        .await
        .context("expected HOST:PORT")?;
    let address = addresses
        .min_by_key(SocketAddr::is_ipv6)
        .context("it has no address")?;
    ensure!(
        address.ip().is_loopback() || settings.chosen.allow_remote == Some(true),
        "it is not loopback, and the proxy has no TLS or login; pass --allow-remote if you mean it"
    );
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket.listen(4096)?)
}

/// SIGTERM and Ctrl-C, caught from the moment that this is made.
#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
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
