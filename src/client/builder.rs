use std::{fmt, time::Duration};

use bytes::Bytes;
use http_body::Body;
use tower::{BoxError, Layer, Service, ServiceExt};

use super::{Client, Error, ErrorKind, HttpService, Retry};
use crate::{
    Egress, MimicLayer, egress::connections::with_fixed_settings, provider::Endpoint,
    transport::Transport,
};

type Wrap = Box<dyn FnOnce(HttpService) -> HttpService + Send>;

/// Builds a [`Client`].
pub struct ClientBuilder {
    endpoint: Endpoint,
    mimic: MimicLayer,
    layers: Vec<Wrap>,
    http: Option<reqwest::ClientBuilder>,
    retry: Retry,
    first_output_timeout: Duration,
    idle_timeout: Duration,
}

impl ClientBuilder {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self {
            http: None,
            endpoint,
            mimic: MimicLayer::default(),
            layers: Vec::new(),
            retry: Retry::default(),
            first_output_timeout: Duration::from_secs(600),
            idle_timeout: Duration::from_secs(300),
        }
    }

    /// The layer, and with it the policy and the observer.
    pub fn with_mimic(mut self, layer: MimicLayer) -> Self {
        self.mimic = layer;
        self
    }

    /// Adds a layer of your own just above the transport, where it sees each attempt's final bytes
    /// and its [`Decision`](crate::Decision). The first one added is the outermost.
    pub fn with_layer<L, B>(mut self, layer: L) -> Self
    where
        L: Layer<HttpService> + Send + 'static,
        L::Service: Service<http::Request<Bytes>, Response = http::Response<B>>,
        L::Service: Clone + Send + Sync + 'static,
        <L::Service as Service<http::Request<Bytes>>>::Error: Into<BoxError>,
        <L::Service as Service<http::Request<Bytes>>>::Future: Send + 'static,
        B: Body<Data = Bytes> + Send + Sync + 'static,
        B::Error: Into<BoxError>,
    {
        self.layers
            .push(Box::new(move |inner| HttpService::new(layer.layer(inner))));
        self
    }

    /// Settings for reqwest, such as a proxy or root certificates. So that the key can't stray,
    /// no redirect is ever followed, and a loopback endpoint is never proxied. So that no chat
    /// stalls or is cut off, it always speaks HTTP/1.1, with no `tcp_user_timeout`.
    ///
    /// With them, it is reqwest that reads the proxy variables, and not [`Egress`].
    #[cfg(feature = "reqwest")]
    pub fn with_http(mut self, http: reqwest::ClientBuilder) -> Self {
        self.http = Some(http);
        self
    }

    /// How transient failures are retried.
    pub fn with_retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// How long an attempt may take to give its first output. Keep-alives don't count as output.
    /// The default is 10 minutes.
    pub fn with_first_output_timeout(mut self, timeout: Duration) -> Self {
        self.first_output_timeout = timeout;
        self
    }

    /// How long the model may be silent between outputs. The default is 5 minutes.
    pub fn with_idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout;
        self
    }

    /// The client.
    ///
    /// # Errors
    ///
    /// The [proxy setting](Egress::from_env) can't be used, or reqwest can't start, as when TLS is
    /// needed and the system has no root certificates.
    pub fn build(mut self) -> Result<Client, Error> {
        self.mimic.renames_everywhere = true;
        let transport = transport(&self.endpoint, self.http)?;
        let inner = self
            .layers
            .into_iter()
            .rfold(transport, |inner, wrap| wrap(inner));
        Ok(Client {
            endpoint: self.endpoint,
            policy: self.mimic.policy.clone(),
            service: self.mimic.layer(inner),
            retry: self.retry,
            first_output_timeout: self.first_output_timeout,
            idle_timeout: self.idle_timeout,
        })
    }
}

fn transport(
    endpoint: &Endpoint,
    own: Option<reqwest::ClientBuilder>,
) -> Result<HttpService, Error> {
    let cannot_start = |cause| Error::caused_by(ErrorKind::Setup, "reqwest can't start", cause);
    let build = |http: reqwest::ClientBuilder| http.build().map(Transport).map_err(cannot_start);
    let own = match own.map(with_fixed_settings) {
        // They may name a proxy, and we can't see it.
        Some(own) if !endpoint.is_loopback() => return Ok(HttpService::new(build(own)?)),
        own => own,
    };
    let egress = Egress::from_env(endpoint)
        .map_err(|cause| Error::caused_by(ErrorKind::Setup, "a setting is wrong", cause))?;
    let http = match own {
        Some(own) => egress.route(own),
        None => egress.client_builder(),
    };
    let transport = build(http.map_err(cannot_start)?)?;
    if egress.expose_proxy_url().is_none() {
        return Ok(HttpService::new(transport));
    }
    Ok(HttpService::new(transport.map_err(move |error| {
        if error.is_connect() {
            BoxError::from(Unreached(egress, error.without_url()))
        } else {
            error.into()
        }
    })))
}

/// reqwest's own error doesn't say that there was a proxy.
#[derive(Debug, thiserror::Error)]
#[error("connecting {0}")]
struct Unreached(Egress, #[source] reqwest::Error);

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("endpoint", &self.endpoint)
            .finish_non_exhaustive()
    }
}
