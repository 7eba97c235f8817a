//! The connection to the provider.
//!
//! It is hyper's own client, because reqwest can't bound its read buffer, which grows to 400 KiB a
//! stream under load. hyper also follows no redirect and adds no header but Host.

use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};

/// It also bounds the size of a response's headers.
const READ_BUFFER: usize = 32 << 10;

/// It speaks HTTP/1.1 only, so that one slow caller can't hold up a shared connection.
pub(super) fn client() -> anyhow::Result<Client<HttpsConnector<HttpConnector>, Full<Bytes>>> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(Duration::from_secs(60)));
    tcp.set_connect_timeout(Some(Duration::from_secs(30)));
    let crypto = rustls::crypto::aws_lc_rs::default_provider();
    let tls = HttpsConnectorBuilder::new()
        .with_provider_and_platform_verifier(crypto)
        .context(crate::NO_TLS)?;
    Ok(Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .http1_max_buf_size(READ_BUFFER)
        .build(tls.https_or_http().enable_http1().wrap_connector(tcp)))
}
