//! The HTTP proxy that puts the layer between an agent and its provider. One process may run many.
//!
//! `server` and `socket` take connections, and `callers` and `gate` decide who may use them.
//! `relay` handles one request: `intake` reads its body, the layer applies the policy in `switch`,
//! `upstream` sends it, and `reply` streams the answer back. `refusal` writes the proxy's own
//! errors, `budget` caps spending, and `host_pin` keeps to one OpenRouter host.
//!
//! `log_line`, `journal` and `tally` record the traffic, which `report`, `status` and `metrics`
//! serve. `memory` sets the allocator.

mod budget;
mod callers;
mod gate;
mod host_pin;
mod intake;
mod journal;
mod log_line;
mod memory;
mod metrics;
mod refusal;
mod relay;
mod reply;
mod report;
mod server;
mod socket;
mod status;
mod switch;
mod tally;
mod upstream;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
    routing::{get, post},
};
pub(crate) use budget::{Allowance, Budget};
use callers::{Callers, is_loopback};
pub(crate) use gate::{Gate, MESSAGES_PATH, only_for};
pub(crate) use host_pin::{FIRST_HOST, HostPin, is_of_conversation};
use journal::OwnJournal;
use relay::Relay;
pub(crate) use status::STATUS_PATH;
pub(crate) use switch::SWITCH_PATH;
pub(crate) use tally::{Counts, Tally};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::oneshot,
    task::JoinHandle,
};
pub(crate) use upstream::Upstream;

use crate::settings::Settings;

/// What the caller decides, and the user's settings don't.
pub(crate) struct Options<'a> {
    pub(crate) listen: &'a str,
    /// Whether each request gets a line on stderr.
    pub(crate) logs_requests: bool,
    /// With none, anyone may call, and the caller's own key is forwarded.
    pub(crate) gate: Option<Gate>,
    pub(crate) allowance: Option<Allowance>,
    /// What `dsh-mimic set` must know. With none, it is refused.
    pub(crate) switch_secret: Option<String>,
}

/// It takes connections until it is stopped or dropped.
pub(crate) struct Proxy {
    address: SocketAddr,
    relay: Arc<Relay>,
    stop: oneshot::Sender<()>,
    server: JoinHandle<()>,
}

impl Proxy {
    pub(crate) async fn start(settings: &Settings, options: Options<'_>) -> Result<Self> {
        let listener = listen(options.listen, settings)
            .await
            .with_context(|| format!("can't listen on {}", options.listen))?;
        let address = listener.local_addr()?;
        let callers = Arc::new(Callers::new(settings, options.listen, address)?);
        let relay = Arc::new(Relay::new(settings, options).await?);
        let app = Router::new()
            .route("/healthz", get(report::health).fallback(relay::forward))
            .route("/dsh-mimic/metrics", get(report::metrics))
            .route(STATUS_PATH, get(report::status))
            .route(&format!("{SWITCH_PATH}/{{secret}}"), post(switch::set))
            .fallback(relay::forward)
            .layer(middleware::from_fn_with_state(
                (callers, relay.clone()),
                screen,
            ))
            .with_state(relay.clone());
        let (stop, stopped) = oneshot::channel();
        let serving = server::serve(listener, app, settings.caller_timeout(), stopped);
        let server = tokio::spawn(async {
            tokio::select! {
                () = serving => {}
                () = memory::keep_returning() => {}
            }
        });
        Ok(Self {
            address,
            relay,
            stop,
            server,
        })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    /// It goes on counting until the last request ends.
    pub(crate) fn tally(&self) -> Arc<Tally> {
        self.relay.tally.clone()
    }

    /// For a caller that may give up on `stop`, and must then flush them itself.
    pub(crate) fn journal(&self) -> OwnJournal {
        self.relay.journal.clone()
    }

    /// Awaited, it cuts off the streams in flight. The runtime's end would too, but might close an
    /// upstream's connection first, which the journal would take for the provider's failure.
    pub(crate) fn cutoff(&self) -> impl Future<Output = ()> + use<> {
        let (server, relay) = (self.server.abort_handle(), self.relay.clone());
        async move {
            server.abort();
            while !relay.is_idle() {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        }
    }

    /// Takes no more connections, waits for the streams in flight, and flushes the journal.
    pub(crate) async fn stop(self) -> Result<()> {
        drop(self.stop);
        let outcome = tokio::select! {
            outcome = self.server => outcome,
            () = stays_idle(&self.relay) => Ok(()),
        };
        self.relay.journal.flush().await;
        Ok(outcome?)
    }
}

/// It stands before every route, the proxy's own too.
async fn screen(
    State((callers, relay)): State<(Arc<Callers>, Arc<Relay>)>,
    request: Request,
    next: Next,
) -> Response {
    match callers.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => relay::refuse(&relay, request, refusal),
    }
}

/// A caller that never finishes sending its request would keep the server from stopping.
async fn stays_idle(relay: &Relay) {
    let mut idle_seconds = 0;
    while idle_seconds < 5 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        idle_seconds = if relay.is_idle() { idle_seconds + 1 } else { 0 };
    }
}

async fn listen(address: &str, settings: &Settings) -> Result<TcpListener> {
    let addresses = tokio::net::lookup_host(address)
        .await
        .context("expected HOST:PORT")?;
    let address = addresses
        .min_by_key(SocketAddr::is_ipv6)
        .context("it has no address")?;
    ensure!(
        is_loopback(&address.to_string()) || settings.chosen.allow_remote == Some(true),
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
