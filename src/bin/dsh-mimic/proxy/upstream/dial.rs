//! Opens a socket to the upstream, through a proxy and TLS where they apply.

use std::{
    future::{Ready, ready},
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use dsh_mimic::{Egress, provider::Endpoint};
use http::{Request, StatusCode, Uri, header};
use hyper_util::{
    client::{
        legacy::connect::{
            HttpConnector,
            proxy::{SocksV4, SocksV5, Tunnel},
        },
        proxy::matcher::{Intercept, Matcher},
    },
    rt::TokioIo,
};
use rustls::{ClientConfig, pki_types::ServerName};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower::{Service, ServiceExt, service_fn};

/// For TCP, the proxy's handshake and TLS together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) type Socket = Box<dyn Io>;

pub(super) struct Dialer {
    upstream: Uri,
    egress: Egress,
    proxy: Option<Intercept>,
}

impl Dialer {
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self> {
        let upstream = endpoint.post("").body(())?.uri().clone();
        let egress = Egress::from_env(endpoint)?;
        if egress.uses_tls() {
            tls()?;
        }
        let proxy = egress.expose_proxy_url().map(|url| {
            let proxy = Matcher::builder().all(url).build().intercept(&upstream);
            proxy.with_context(|| format!("can't connect {egress}"))
        });
        Ok(Self {
            proxy: proxy.transpose()?,
            upstream,
            egress,
        })
    }

    /// What to say before the cause of a failure.
    pub(super) fn attempt(&self) -> String {
        format!("connecting {}", self.egress)
    }

    /// Gives a request the target and headers that its next hop expects.
    pub(super) fn address<B>(&self, request: &mut Request<B>) -> Result<()> {
        let host = self.upstream.authority().context("the URL has no host")?;
        let host = match (self.upstream.scheme_str(), host.port_u16()) {
            (Some("http"), Some(80)) | (Some("https"), Some(443)) => host.host(),
            _ => host.as_str(),
        };
        request.headers_mut().insert(header::HOST, host.parse()?);
        if let Some(proxy) = self.forwarding_proxy() {
            let login = proxy.basic_auth().cloned();
            let login = login.map(|login| (header::PROXY_AUTHORIZATION, login));
            request.headers_mut().extend(login);
        } else {
            let target = request.uri().path_and_query().cloned();
            *request.uri_mut() = target.map(Uri::from).unwrap_or_default();
        }
        Ok(())
    }

    /// A proxy's refusal would otherwise pass for the upstream's reply.
    pub(super) fn check(&self, status: StatusCode) -> Result<()> {
        ensure!(
            status != StatusCode::PROXY_AUTHENTICATION_REQUIRED
                || self.forwarding_proxy().is_none(),
            "{}: proxy authorization required",
            self.attempt()
        );
        Ok(())
    }

    pub(super) async fn dial(&self) -> Result<Socket> {
        let socket = async {
            let socket = match &self.proxy {
                Some(proxy) => self.dial_through(proxy).await?,
                None => tcp(&self.upstream).await?,
            };
            secure(socket, &self.upstream).await
        };
        tokio::time::timeout(CONNECT_TIMEOUT, socket)
            .await
            .map_err(|_| anyhow!("no connection after {CONNECT_TIMEOUT:?}"))?
    }

    /// An HTTP proxy takes plain requests whole. Many tunnel to port 443 alone.
    fn forwarding_proxy(&self) -> Option<&Intercept> {
        let proxy = self.proxy.as_ref()?;
        let is_http = matches!(proxy.uri().scheme_str(), Some("http" | "https"));
        (is_http && !is_https(&self.upstream)).then_some(proxy)
    }

    async fn dial_through(&self, proxy: &Intercept) -> Result<Socket> {
        let (at, target) = (proxy.uri().clone(), self.upstream.clone());
        let socket = secure(tcp(&at).await?, &at).await?;
        if self.forwarding_proxy().is_some() {
            return Ok(socket);
        }
        let socket = match proxy.uri().scheme_str() {
            Some("socks4a") => SocksV4::new(at, opened(socket)).oneshot(target).await?,
            Some("socks5h") => {
                let mut socks = SocksV5::new(at, opened(socket));
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.into(), password.into());
                }
                socks.oneshot(target).await?
            }
            _ => {
                let mut tunnel = Tunnel::new(at, opened(socket));
                if let Some(login) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(login.clone());
                }
                tunnel.oneshot(target).await?
            }
        };
        Ok(socket.into_inner())
    }
}

type Opened = io::Result<TokioIo<Socket>>;

/// A connector that gives a socket which is already open. Left to open one, the SOCKS handshakes
/// would hide why they couldn't.
fn opened(
    socket: Socket,
) -> impl Service<Uri, Response = TokioIo<Socket>, Error = io::Error, Future = Ready<Opened>> {
    let mut socket = Some(TokioIo::new(socket));
    service_fn(move |_| ready(socket.take().ok_or(io::ErrorKind::NotConnected.into())))
}

async fn tcp(uri: &Uri) -> Result<Socket> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(Duration::from_secs(60)));
    // It is shared out among a name's addresses, so that a dead one leaves time for the next.
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    Ok(Box::new(tcp.oneshot(uri.clone()).await?.into_inner()))
}

/// Adds TLS for an `https` address.
async fn secure(socket: Socket, uri: &Uri) -> Result<Socket> {
    if !is_https(uri) {
        return Ok(socket);
    }
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned())?;
    Ok(Box::new(tls()?.connect(name, socket).await?))
}

fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

/// The certificates are loaded once, however many proxies the process starts.
fn tls() -> Result<TlsConnector> {
    static TLS: OnceLock<Result<TlsConnector, rustls::Error>> = OnceLock::new();
    let tls = TLS.get_or_init(|| {
        let crypto = rustls::crypto::aws_lc_rs::default_provider();
        let config = ClientConfig::builder_with_provider(crypto.into())
            .with_safe_default_protocol_versions()?
            .with_platform_verifier()?
            .with_no_client_auth();
        Ok(Arc::new(config).into())
    });
    tls.clone().context(crate::NO_TLS)
}
