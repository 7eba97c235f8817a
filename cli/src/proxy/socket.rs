//! A caller's socket, which fails once the caller has stopped reading while its body is kept.
//!
//! The model's reply then stands still, so nothing else would give that memory back.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Instant, Interval, interval},
};

use super::intake::{CHECK_INTERVAL, CROWDED_TIMEOUT, CallerShare};

pub(super) struct CallerSocket {
    socket: TcpStream,
    share: CallerShare,
    caller_timeout: Duration,
    /// Since when no write has gone through, and when to check on that.
    stall: Option<(Instant, Interval)>,
}

impl CallerSocket {
    pub(super) fn new(socket: TcpStream, share: CallerShare, caller_timeout: Duration) -> Self {
        Self {
            socket,
            share,
            caller_timeout,
            stall: None,
        }
    }

    /// Ready once the stall has lasted too long.
    fn poll_stall(&mut self, cx: &mut Context<'_>) -> Poll<io::Error> {
        let begin = || (Instant::now(), interval(CHECK_INTERVAL));
        let (began, checks) = self.stall.get_or_insert_with(begin);
        while self.share.is_held() {
            let stalled = began.elapsed();
            let is_in_the_way = stalled >= CROWDED_TIMEOUT && self.share.is_in_the_way();
            if is_in_the_way || stalled >= self.caller_timeout {
                tracing::warn!("a caller stopped reading its reply, so its connection is closed");
                return Poll::Ready(io::ErrorKind::TimedOut.into());
            }
            ready!(checks.poll_tick(cx));
        }
        Poll::Pending
    }
}

impl AsyncRead for CallerSocket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(cx, buffer)
    }
}

impl AsyncWrite for CallerSocket {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write_vectored(cx, slices);
        if written.is_pending() {
            return self.poll_stall(cx).map(Err);
        }
        self.stall = None;
        written
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
