//! A reply's body. It drives its own connection, and gives all that has arrived as one frame.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use hyper::body::Incoming;

use super::{connection::Connection, pool::Pool};

/// No chunk is added to a frame of this size. A slow caller's frames wait in memory.
const FULL_FRAME: usize = 16 << 10;

type Polled = Option<hyper::Result<Frame<Bytes>>>;

pub(in crate::proxy) struct Reply {
    body: Incoming,
    /// None once the body has ended.
    connection: Option<Connection>,
    pool: Arc<Pool>,
    /// The end, error or trailers that must wait until the data before it is out.
    ending: Option<Polled>,
    has_paused: bool,
}

impl Reply {
    pub(super) fn new(body: Incoming, connection: Connection, pool: Arc<Pool>) -> Self {
        let mut reply = Self {
            body,
            connection: Some(connection),
            pool,
            ending: None,
            has_paused: false,
        };
        reply.release_if_read();
        reply
    }

    /// Takes chunks until none is at hand, the frame is full or the body ends.
    fn gather(&mut self, cx: &mut Context<'_>) -> Vec<u8> {
        let mut data = Vec::new();
        while self.ending.is_none() && data.len() < FULL_FRAME {
            let Poll::Ready(next) = self.poll_chunk(cx) else {
                break;
            };
            match next {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(chunk) => data.extend_from_slice(&chunk),
                    Err(trailers) => self.end(Some(Ok(trailers))),
                },
                ending => self.end(ending),
            }
        }
        self.release_if_read();
        data
    }

    /// hyper wakes the connection's task whenever a chunk is taken, and that task is this one. So
    /// it gets the real waker only when there is nothing to take.
    fn poll_chunk(&mut self, cx: &mut Context<'_>) -> Poll<Polled> {
        let mut poll = |cx: &mut Context<'_>| {
            if let Some(connection) = &mut self.connection {
                connection.drive(cx);
            }
            Pin::new(&mut self.body).poll_frame(&mut Context::from_waker(Waker::noop()))
        };
        match poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => poll(cx),
            ready => ready,
        }
    }

    fn end(&mut self, ending: Polled) {
        self.ending = Some(ending);
        self.release();
    }

    /// A body of known length is not polled past its last byte.
    fn release_if_read(&mut self) {
        if self.body.is_end_stream() {
            self.release();
        }
    }

    fn release(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.pool.put(connection);
        }
    }
}

impl Body for Reply {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Polled> {
        let data = self.gather(cx);
        if !data.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(data.into()))));
        }
        // At an error hyper's server drops what it hasn't written, and it writes when we pause.
        if matches!(self.ending, Some(Some(Err(_)))) && !self.has_paused {
            self.has_paused = true;
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        match &mut self.ending {
            Some(ending) => Poll::Ready(ending.take()),
            None => Poll::Pending,
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
