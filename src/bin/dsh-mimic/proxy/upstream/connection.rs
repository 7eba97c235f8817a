//! One HTTP/1.1 connection. It has no task: it moves only while its holder drives it.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Waker},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use tokio_util::io::InspectReader;

use super::dial::Socket;

/// It also bounds the size of a response's headers.
const READ_BUFFER: usize = 32 << 10;

pub(super) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// None once the connection has ended.
    driver: Option<Box<http1::Connection<TokioIo<Socket>, Full<Bytes>>>>,
    has_heard: Arc<AtomicBool>,
}

impl Connection {
    pub(super) async fn new(socket: Socket) -> hyper::Result<Self> {
        let has_heard = Arc::<AtomicBool>::default();
        let flag = has_heard.clone();
        let socket: Socket = Box::new(InspectReader::new(socket, move |bytes| {
            flag.fetch_or(!bytes.is_empty(), Relaxed);
        }));
        let (sender, driver) = http1::Builder::new()
            .max_buf_size(READ_BUFFER)
            // Otherwise a body could be copied to a buffer that lasts as long as the connection.
            .writev(true)
            .handshake(TokioIo::new(socket))
            .await?;
        Ok(Self {
            sender,
            driver: Some(Box::new(driver)),
            has_heard,
        })
    }

    pub(super) async fn send(
        &mut self,
        request: Request<Bytes>,
    ) -> hyper::Result<Response<Incoming>> {
        self.has_heard.store(false, Relaxed);
        let mut response = pin!(self.sender.send_request(request.map(Full::new)));
        poll_fn(|cx| {
            self.drive(cx);
            response.as_mut().poll(cx)
        })
        .await
    }

    /// Whether any byte has come since the last request was sent.
    pub(super) fn has_heard(&self) -> bool {
        self.has_heard.load(Relaxed)
    }

    /// Writes and reads what it can. hyper hands an error to the response or its body.
    pub(super) fn drive(&mut self, cx: &mut Context<'_>) {
        if let Some(driver) = &mut self.driver
            && Pin::new(driver).poll(cx).is_ready()
        {
            self.driver = None;
        }
    }

    /// Whether the last exchange is over, and the other side is not known to have closed.
    pub(super) fn is_reusable(&mut self) -> bool {
        self.drive(&mut Context::from_waker(Waker::noop()));
        self.driver.is_some() && self.sender.is_ready()
    }
}
