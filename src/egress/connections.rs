//! reqwest's settings, for the client and the command alike.

use std::time::Duration;

use reqwest::{ClientBuilder, Proxy, redirect};

use super::Egress;

/// For TCP, a proxy's handshake and TLS together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The rest of a burst's connections are closed, which gives their memory and files back.
const MAX_IDLE_CONNECTIONS: usize = 256;

impl Egress {
    /// A reqwest client that goes this way, set up for a model's long replies.
    ///
    /// It has 30 s to connect, and no limit after that. It speaks HTTP/1.1, so that an unread reply
    /// holds up no other, and it follows no redirect.
    ///
    /// # Errors
    ///
    /// reqwest can't use the proxy's URL.
    pub fn client_builder(&self) -> reqwest::Result<ClientBuilder> {
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS);
        self.route(with_fixed_settings(http))
    }

    /// Replaces the proxies of `http` with this one, or with none.
    pub(crate) fn route(&self, http: ClientBuilder) -> reqwest::Result<ClientBuilder> {
        let mut http = http.no_proxy();
        if let Some(url) = self.expose_proxy_url() {
            http = http.proxy(Proxy::all(url)?);
        }
        if !self.uses_tls() {
            http = http.tls_certs_only([]);
        }
        Ok(http)
    }
}

/// The settings that hold even over a user's own.
pub(crate) fn with_fixed_settings(http: ClientBuilder) -> ClientBuilder {
    // reqwest's default drops a connection whose server is too busy to read the body for 30 s.
    #[cfg(any(target_os = "android", target_os = "fuchsia", target_os = "linux"))]
    let http = http.tcp_user_timeout(None);
    // Three unread replies would fill the flow-control window of a shared HTTP/2 connection.
    http.http1_only()
        // The key goes to the endpoint and nowhere else.
        .redirect(redirect::Policy::none())
}
