//! The connection to the provider.

use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use dsh_mimic::provider::Endpoint;

/// A client that follows no redirect, so that a key goes to the upstream and nowhere else.
pub(crate) fn client(endpoint: &Endpoint, timeout: Option<Duration>) -> Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(30));
    if endpoint.is_loopback() {
        builder = builder.no_proxy();
    }
    if let Some(timeout) = timeout {
        builder = builder.timeout(timeout);
    }
    Ok(builder.build()?)
}

/// An error leaves the URL out, since its query may hold a key.
pub(crate) async fn send(
    client: reqwest::Client,
    request: http::Request<Bytes>,
) -> reqwest::Result<http::Response<reqwest::Body>> {
    let response = async { client.execute(request.try_into()?).await };
    response
        .await
        .map(Into::into)
        .map_err(reqwest::Error::without_url)
}
