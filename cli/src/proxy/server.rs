//! Callers' connections.
//!
//! It is hyper's own server, because axum's has no timeout and can't bound its buffers.

use std::{io, pin::pin, time::Duration};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{oneshot, watch},
    time::Instant,
};
use tower::Layer;

use super::{intake::CallerShare, socket::CallerSocket};

/// An open stream keeps up to twice this. It also bounds a request's headers.
const READ_BUFFER: usize = 32 << 10;

const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(100);
/// While files are short every attempt fails, and would flood the log.
const LOG_AGAIN_AFTER: Duration = Duration::from_secs(60);

/// Serves until `stop` ends, and then until the requests in flight do. Dropping it cuts them off.
pub(super) async fn serve(
    listener: TcpListener,
    app: Router,
    caller_timeout: Duration,
    mut stop: oneshot::Receiver<()>,
) {
    let mut http = http1::Builder::new();
    // This timeout runs from the end of the last reply, so it closes idle connections too.
    http.timer(TokioTimer::new())
        .header_read_timeout(caller_timeout)
        .max_buf_size(READ_BUFFER);
    let closing = watch::Sender::new(());
    let mut logged_at = None;
    loop {
        let socket = tokio::select! {
            socket = accept(&listener, &mut logged_at) => socket,
            _ = &mut stop => break,
        };
        drop(socket.set_nodelay(true));
        let share = CallerShare::default();
        let service = TowerToHyperService::new(Extension(share.clone()).layer(app.clone()));
        let socket = CallerSocket::new(socket, share, caller_timeout);
        let connection = http.serve_connection(TokioIo::new(socket), service);
        let mut closing = closing.subscribe();
        tokio::spawn(async move {
            let mut connection = pin!(connection);
            tokio::select! {
                _ = &mut connection => return,
                _ = closing.changed() => connection.as_mut().graceful_shutdown(),
            }
            tokio::select! {
                _ = connection => {}
                _ = closing.changed() => {}
            }
        });
    }
    drop(listener);
    closing.send_replace(());
    closing.closed().await;
}

async fn accept(listener: &TcpListener, logged_at: &mut Option<Instant>) -> TcpStream {
    use io::ErrorKind::{ConnectionAborted, ConnectionReset};
    loop {
        match listener.accept().await {
            Ok((socket, _)) => return socket,
            Err(error) if matches!(error.kind(), ConnectionAborted | ConnectionReset) => {}
            Err(error) => {
                if logged_at.is_none_or(|at| at.elapsed() >= LOG_AGAIN_AFTER) {
                    tracing::error!("can't take a connection, so new callers wait: {error}");
                    *logged_at = Some(Instant::now());
                }
                tokio::time::sleep(ACCEPT_AGAIN_AFTER).await;
            }
        }
    }
}
