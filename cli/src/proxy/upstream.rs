//! The command's one HTTP client, which carries the proxy's requests and the probe's.

use std::{
    cell::Cell,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use anyhow::Context as _;
use bytes::Bytes;
use dsh_mimic::{Egress, provider::Endpoint};
use http::{Request, Response, StatusCode};
use http_body_util::Full;
use tokio::time::timeout;
use tower::{Service, util::MapRequestLayer};

/// A kept connection that fails this soon most likely died while it was idle. After that, the
/// provider may have begun work that it will bill.
const RESEND_WITHIN: Duration = Duration::from_secs(1);

tokio::task_local! {
    /// Whether the request that is being sent had to open a connection. reqwest doesn't say.
    static HAS_CONNECTED: Cell<bool>;
}

/// Why no reply came. It holds no URL, since a query may hold a key.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct UpstreamError(String);

type SendResult = Result<Response<reqwest::Body>, UpstreamError>;

/// The service at the bottom of a stack. Its clones share their connections.
#[derive(Clone)]
pub(crate) struct Upstream {
    pooled: reqwest::Client,
    /// For sending again, since the other kept connections may be dead too.
    unpooled: reqwest::Client,
    egress: Arc<Egress>,
    timeout: Option<Duration>,
}

impl Upstream {
    pub(crate) fn new(endpoint: &Endpoint) -> anyhow::Result<Self> {
        let egress = Egress::from_env(endpoint)?;
        let builder = || {
            let builder = egress.client_builder();
            builder.with_context(|| format!("can't connect {egress}"))
        };
        Ok(Self {
            pooled: build(builder()?)?,
            unpooled: build(builder()?.pool_max_idle_per_host(0))?,
            egress: Arc::new(egress),
            timeout: None,
        })
    }

    /// Limits each exchange, up to the end of its reply.
    pub(crate) fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    async fn send(self, request: Request<Bytes>) -> SendResult {
        let response = self.execute(request).await;
        let response = response.map_err(|error| self.explain(error))?;
        // A proxy's refusal would otherwise pass for the upstream's reply.
        if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
            && self.egress.expose_proxy_url().is_some()
        {
            return Err(self.cannot_connect("proxy authorization required"));
        }
        Ok(response.into())
    }

    /// Sends the request, and once more if it met a connection that was already dead.
    async fn execute(&self, request: Request<Bytes>) -> reqwest::Result<reqwest::Response> {
        let first = self.outgoing(request.clone())?;
        let mut copy = Some(request);
        let mut first_try = pin!(HAS_CONNECTED.scope(Cell::new(false), async {
            let outcome = self.pooled.execute(first).await;
            (outcome, HAS_CONNECTED.with(Cell::get))
        }));
        let (outcome, has_connected) = match timeout(RESEND_WITHIN, &mut first_try).await {
            Ok(ended) => ended,
            Err(_) => {
                // The reply's head may take minutes, and the copy's memory is wanted.
                copy = None;
                first_try.await
            }
        };
        let was_dead = !has_connected && outcome.as_ref().is_err_and(is_broken_connection);
        if was_dead && let Some(copy) = copy {
            tracing::warn!(
                target: "dsh_mimic::upstream",
                "a kept connection failed at once, so its request is sent again on a new one"
            );
            return self.unpooled.execute(self.outgoing(copy)?).await;
        }
        outcome
    }

    /// Its body is a stream, since reqwest would keep plain bytes until the reply begins.
    fn outgoing(&self, request: Request<Bytes>) -> reqwest::Result<reqwest::Request> {
        let request = request.map(|body| reqwest::Body::wrap(Full::new(body)));
        let mut request = reqwest::Request::try_from(request)?;
        *request.timeout_mut() = self.timeout;
        Ok(request)
    }

    fn explain(&self, error: reqwest::Error) -> UpstreamError {
        let is_connect = error.is_connect();
        let error = anyhow::Error::from(error.without_url());
        let cause = error.root_cause().to_string();
        if is_connect {
            self.cannot_connect(&cause)
        } else {
            UpstreamError(cause)
        }
    }

    fn cannot_connect(&self, cause: &str) -> UpstreamError {
        UpstreamError(format!("connecting {}: {cause}", self.egress))
    }
}

impl Service<Request<Bytes>> for Upstream {
    type Response = Response<reqwest::Body>;
    type Error = UpstreamError;
    type Future = Pin<Box<dyn Future<Output = SendResult> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), UpstreamError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}

fn build(builder: reqwest::ClientBuilder) -> anyhow::Result<reqwest::Client> {
    let builder = builder.connector_layer(MapRequestLayer::new(|target| {
        let _ = HAS_CONNECTED.try_with(|flag| flag.set(true));
        target
    }));
    builder.build().context(crate::NO_TLS)
}

/// An answer that is not HTTP still shows that the request arrived.
fn is_broken_connection(error: &reqwest::Error) -> bool {
    anyhow::Chain::new(error)
        .filter_map(|cause| cause.downcast_ref::<hyper::Error>())
        .any(|cause| !cause.is_parse())
}
