//! Delivers a rendered reply: keep-alives, pace, frames and faults, in any format.

mod body;
mod flush;
mod steps;

use std::{iter, time::Duration};

use bytes::Bytes;

pub(crate) use body::{OpenReplies, ReplyBody};
pub(crate) use flush::Flush;

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream; charset=utf-8";

/// A way for a reply to break once its status and headers are out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Goes silent and keeps the socket open.
    Stall,
    /// Drops the connection in mid-body, which the caller sees as a transport error.
    ///
    /// The earlier events always arrive. To make sure of that the socket is closed
    /// in order: a TCP RST would let either kernel discard them.
    Reset,
    /// Ends the body cleanly, with the rest of the reply missing.
    Cut,
    /// Sends an error object with this message and ends the body. The status is unchanged.
    ///
    /// In a stream it is one more event. In any other reply it replaces the body.
    Error(String),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Delivery {
    pub(crate) bom: bool,
    pub(crate) frame_size: Option<usize>,
    pub(crate) pace: Duration,
    pub(crate) keep_alives: (usize, Duration),
    pub(crate) fault: Option<(usize, Fault)>,
}

pub(crate) type Events = Box<dyn Iterator<Item = Bytes> + Send>;

/// Writes what [`Fault::Error`] sends, from its message and the number of events before it.
pub(crate) type Failure = Box<dyn FnOnce(&str, usize) -> Bytes + Send>;

/// A reply in its wire format, not yet delivered.
pub(crate) struct Payload {
    pub(crate) status: u16,
    pub(crate) content_type: String,
    pub(crate) events: Events,
    /// Only a scripted reply has one.
    pub(crate) failure: Option<Failure>,
}

impl Payload {
    pub(crate) fn new(status: u16, content_type: &str, events: Events) -> Self {
        Self {
            status,
            content_type: content_type.to_owned(),
            events,
            failure: None,
        }
    }

    pub(crate) fn single(status: u16, content_type: &str, body: Bytes) -> Self {
        Self::new(status, content_type, Box::new(iter::once(body)))
    }

    /// An unstreamed reply in `parts` even pieces, so that a fault counted in the
    /// events of its streamed form breaks it too.
    pub(crate) fn divided(mut body: Bytes, parts: usize) -> Self {
        let pieces = (1..=parts)
            .rev()
            .map(move |left| body.split_to(body.len() / left));
        Self::new(200, JSON, Box::new(pieces))
    }

    pub(crate) fn is_stream(&self) -> bool {
        let media_type = self.content_type.split(';').next().unwrap_or_default();
        media_type.trim().eq_ignore_ascii_case("text/event-stream")
    }
}
