//! The one reply that the caller gets.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::{ReplyFailure, StreamJoiner};
use crate::wire::{
    Format,
    reply::{
        Payload,
        keep_alive::{self, KeepAliveTimer},
    },
};

/// How long a reply that is not streamed waits before a keep-alive. The first one commits the HTTP
/// status, and such a reply has no error event to fall back on, so it waits longer than a stream.
const UNSTREAMED_INTERVAL: Duration = Duration::from_secs(60);

/// Collects the output of every try, as bytes that are ready for the caller.
#[derive(Debug)]
pub(crate) struct JoinedReply {
    format: Format,
    joiner: Box<dyn StreamJoiner>,
    timer: KeepAliveTimer,
    ready: Vec<u8>,
    /// The data of the last event sent. A keep-alive copies its id and model, or its sequence
    /// number.
    latest: Option<String>,
    is_stream: bool,
    /// Whether any bytes have gone to the caller, which commits the response's status and headers.
    has_begun: bool,
    /// Whether an earlier try has sent bytes, so that the current try's events must be rewritten to
    /// follow them.
    is_joined: bool,
}

impl JoinedReply {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            joiner: format.api().joiner(),
            timer: KeepAliveTimer::default(),
            ready: Vec::new(),
            latest: None,
            is_stream: false,
            has_begun: false,
            is_joined: false,
        }
    }

    pub(super) fn is_joined(&self) -> bool {
        self.is_joined
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Whether an earlier try has begun a stream. A reply that is not streamed can't be appended to
    /// it.
    pub(super) fn needs_stream(&self) -> bool {
        self.is_joined && self.is_stream
    }

    pub(super) fn begin_try(&mut self) {
        self.is_joined = self.has_begun;
    }

    pub(super) fn note_frame(&mut self, is_stream: bool) {
        self.is_stream |= is_stream;
        self.timer.note_held_frame();
    }

    pub(super) fn deliver(&mut self, bytes: &[u8], payload: &Payload) {
        if payload.is_whole {
            // A BOM is valid only at the very start, so leave it out after a keep-alive.
            let whole = if self.has_begun {
                payload.data.as_bytes()
            } else {
                bytes
            };
            return self.write(whole);
        }
        let Some(data) = self.joiner.deliver(payload) else {
            return;
        };
        if self.is_joined {
            self.write(&payload.with_data(&data));
        } else {
            self.write(bytes);
        }
        self.latest = Some(data.into());
        self.timer.reset();
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.has_begun |= !bytes.is_empty();
        self.ready.extend_from_slice(bytes);
    }

    pub(super) fn close_try(&mut self) {
        let closing = self.joiner.close();
        self.write(closing.as_bytes());
    }

    /// The bytes that can be handed on now.
    pub(crate) fn take_ready(&mut self) -> Bytes {
        std::mem::take(&mut self.ready).into()
    }

    /// Called when the upstream is pending. Returns a keep-alive if one is due.
    pub(crate) fn keep_alive(&mut self, now: Instant) -> Option<Bytes> {
        let interval = if self.is_stream {
            keep_alive::INTERVAL
        } else {
            UNSTREAMED_INTERVAL
        };
        if !self.timer.take_due(now, interval) {
            return None;
        }
        self.has_begun = true;
        let latest = self.latest.as_deref();
        Some(keep_alive::keep_alive(self.format, self.is_stream, latest).into())
    }

    /// Returns the bytes that end the reply in an error: an event if a stream has begun, or else a
    /// body.
    pub(crate) fn fail(&mut self, failure: &ReplyFailure) -> Bytes {
        if self.has_begun && self.is_stream {
            self.joiner.fail(failure).into()
        } else {
            self.format.api().error_body(failure).into()
        }
    }
}
