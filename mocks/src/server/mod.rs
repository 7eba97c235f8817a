//! Listens on loopback and serves each connection in its own task.

mod dispatch;
mod handler;
mod socket;

use std::{
    future::poll_fn,
    io,
    net::Ipv4Addr,
    sync::{Arc, Weak},
    task::Poll,
    time::Duration,
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    task::{JoinHandle, JoinSet},
};

use crate::playback::Flush;
pub(crate) use handler::Handler;
use socket::Socket;

const BACKLOG: u32 = 4096;
const ACCEPT_RETRY: Duration = Duration::from_millis(10);

/// An abort takes effect later, so the tasks hold the listener and the handler weakly:
/// the port closes and answers stop as soon as the provider is dropped.
pub(crate) struct Server {
    url: String,
    task: JoinHandle<()>,
    _listener: Arc<TcpListener>,
}

impl Server {
    pub(crate) fn start(handler: Weak<Handler>) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = Arc::new(socket.listen(BACKLOG)?);
        Ok(Self {
            url: format!("http://{}", listener.local_addr()?),
            task: tokio::spawn(accept(Arc::downgrade(&listener), handler)),
            _listener: listener,
        })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: Weak<TcpListener>, handler: Weak<Handler>) {
    // Dropping the set with this task aborts every connection.
    let mut connections = JoinSet::new();
    while let Some(accepted) = poll_fn(|cx| match listener.upgrade() {
        Some(listener) => listener.poll_accept(cx).map(Some),
        None => Poll::Ready(None),
    })
    .await
    {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, _)) => {
                connections.spawn(serve(stream, handler.clone()));
            }
            // Most likely out of file descriptors, which passes as connections close.
            Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
        }
    }
}

async fn serve(stream: TcpStream, handler: Weak<Handler>) {
    // This fails only for a peer that has already gone, which hyper will find out.
    let _ = stream.set_nodelay(true);
    let flush = Flush::default();
    let socket = TokioIo::new(Socket::new(stream, flush.clone()));
    let service = service_fn(move |request| {
        let (handler, flush) = (handler.upgrade(), flush.clone());
        async move {
            let handler = handler.ok_or(io::ErrorKind::ConnectionAborted)?;
            handler
                .handle(request, flush)
                .await
                .map_err(io::Error::other)
        }
    });
    // Callers hanging up and scripted resets both end here as errors, and both are expected.
    let _ = http1::Builder::new()
        .header_read_timeout(None)
        .serve_connection(socket, service)
        .await;
}
