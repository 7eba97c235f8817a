//! The one reply that the caller gets.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::{Failure, Seam};
use crate::wire::{
    Format,
    reply::{
        Payload,
        silence::{self, Silence},
    },
};

/// A keep-alive sends the response's status ahead, after which an error can't have a status of its
/// own. That is worth a longer wait where there is no event to carry the error.
const UNSTREAMED_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Outlet {
    format: Format,
    seam: Box<dyn Seam>,
    silence: Silence,
    ready: Vec<u8>,
    /// The data of the last event that went out, on which a keep-alive is modelled.
    latest: Option<String>,
    is_stream: bool,
    /// Whether the caller has had anything, and so the response's head too.
    has_begun: bool,
    /// Whether something went out before the current try.
    is_joined: bool,
}

impl Outlet {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            seam: format.shape().seam(),
            silence: Silence::default(),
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

    /// Whether the caller reads events from an earlier try, and so can't take a document.
    pub(super) fn needs_stream(&self) -> bool {
        self.is_joined && self.is_stream
    }

    pub(super) fn begin_try(&mut self) {
        self.is_joined = self.has_begun;
    }

    pub(super) fn note_frame(&mut self, is_stream: bool) {
        self.is_stream |= is_stream;
        self.silence.hide_frame();
    }

    pub(super) fn deliver(&mut self, bytes: &[u8], payload: &Payload) {
        if payload.is_whole {
            // A BOM may only stand first.
            let whole = if self.has_begun {
                payload.data.as_bytes()
            } else {
                bytes
            };
            return self.write(whole);
        }
        let Some(data) = self.seam.deliver(payload) else {
            return;
        };
        if self.is_joined {
            self.write(&payload.with_data(&data));
        } else {
            self.write(bytes);
        }
        self.latest = Some(data.into());
        self.silence.end();
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.has_begun |= !bytes.is_empty();
        self.ready.extend_from_slice(bytes);
    }

    pub(super) fn close_try(&mut self) {
        let closing = self.seam.close();
        self.write(closing.as_bytes());
    }

    /// The bytes that can be handed on now.
    pub(crate) fn take_ready(&mut self) -> Bytes {
        std::mem::take(&mut self.ready).into()
    }

    /// The upstream has no more for now. Gives a keep-alive if one is due.
    pub(crate) fn keep_alive(&mut self, now: Instant) -> Option<Bytes> {
        let patience = if self.is_stream {
            silence::PATIENCE
        } else {
            UNSTREAMED_PATIENCE
        };
        if !self.silence.take_due(now, patience) {
            return None;
        }
        self.has_begun = true;
        let latest = self.latest.as_deref();
        Some(silence::keep_alive(self.format, self.is_stream, latest).into())
    }

    /// The rest of a reply that ends in an error.
    pub(crate) fn fail(&mut self, failure: &Failure) -> Bytes {
        if self.has_begun && self.is_stream {
            self.seam.fail(failure).into()
        } else {
            self.format.shape().error_body(failure).into()
        }
    }
}
