//! The transport to the provider.
//!
//! It is built on hyper's bare connections. reqwest can't bound its read buffer, and both it and
//! hyper's pooled client hand each chunk from one task to another. It speaks HTTP/1.1 only, so that
//! one slow caller can't hold up a shared connection. It follows no redirect.

mod connection;
mod dial;
mod pool;
mod reply;

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use connection::Connection;
use dial::Dialer;
use dsh_mimic::provider::Endpoint;
use http::{Request, Response};
use pool::Pool;
use reply::Reply;
use tower::{service_fn, util::BoxCloneSyncService};

/// Why no reply came.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Error(anyhow::Error);

/// Sends every request to the endpoint's host. Its connections close with its last clone and reply.
pub(super) fn client(
    endpoint: &Endpoint,
) -> Result<BoxCloneSyncService<Request<Bytes>, Response<Reply>, Error>> {
    let (dialer, pool) = (Arc::new(Dialer::new(endpoint)?), Arc::new(Pool::new()));
    Ok(BoxCloneSyncService::new(service_fn(move |request| {
        let (dialer, pool) = (dialer.clone(), pool.clone());
        async move { send(&dialer, pool, request).await.map_err(Error) }
    })))
}

async fn send(
    dialer: &Dialer,
    pool: Arc<Pool>,
    mut request: Request<Bytes>,
) -> Result<Response<Reply>> {
    dialer.address(&mut request)?;
    if let Some(mut connection) = pool.take() {
        match connection.send(request.clone()).await {
            Ok(response) => return accept(response, dialer, connection, pool),
            Err(error) if connection.has_heard() => return Err(error.into()),
            // It most likely died while idle, which can't be seen until something is sent.
            Err(_) => {}
        }
    }
    // Boxed, so that a request on a pooled connection doesn't carry the room for a handshake.
    let socket = Box::pin(dialer.dial()).await;
    let mut connection = Connection::new(socket.with_context(|| dialer.attempt())?).await?;
    let response = connection.send(request).await?;
    accept(response, dialer, connection, pool)
}

fn accept(
    response: Response<hyper::body::Incoming>,
    dialer: &Dialer,
    connection: Connection,
    pool: Arc<Pool>,
) -> Result<Response<Reply>> {
    dialer.check(response.status())?;
    Ok(response.map(|body| Reply::new(body, connection, pool)))
}
