//! From frames of any size to stream events, or to one whole reply.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// The data of one stream event, or all of a reply that is not streamed.
#[derive(Debug)]
pub(crate) struct Payload {
    pub(crate) data: String,
    /// The event's name, unless it is the default.
    pub(crate) event: Option<String>,
    pub(crate) is_whole: bool,
}

impl Payload {
    /// The bytes of this event, or whole reply, with other data.
    pub(super) fn with_data(&self, data: &str) -> Vec<u8> {
        if self.is_whole {
            return data.into();
        }
        let mut event = String::with_capacity(data.len() + 128);
        if let Some(name) = &self.event {
            event.extend(["event: ", name, "\n"]);
        }
        event.extend(data.split('\n').flat_map(|line| ["data: ", line, "\n"]));
        event.push('\n');
        event.into()
    }
}

#[derive(Debug)]
pub(super) struct TooLarge;

/// The first byte that matters tells a stream from a document, because gateways mislabel both.
#[derive(Debug)]
pub(super) struct Deframer {
    events: SseDecoder,
    framing: Framing,
    limit: usize,
}

#[derive(Debug)]
enum Framing {
    Unknown,
    Stream,
    Whole(Document),
}

impl Deframer {
    /// `limit` is the most that one payload may hold.
    pub(super) fn new(limit: usize) -> Self {
        Self {
            events: SseDecoder::with_limit(NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN)),
            framing: Framing::Unknown,
            limit,
        }
    }

    pub(super) fn is_stream(&self) -> bool {
        matches!(self.framing, Framing::Stream)
    }

    pub(super) fn is_whole(&self) -> bool {
        matches!(self.framing, Framing::Whole(_))
    }

    /// Consumes `bytes` up to the end of the next payload.
    pub(super) fn next(&mut self, bytes: &mut &[u8]) -> Option<Result<Payload, TooLarge>> {
        if matches!(self.framing, Framing::Unknown) {
            let is_padding = |byte: &u8| byte.is_ascii_whitespace() || BOM.contains(byte);
            match bytes.iter().position(|byte| !is_padding(byte)) {
                Some(at) if bytes[at] == b'{' => {
                    *bytes = &bytes[at..];
                    self.framing = Framing::Whole(Document::default());
                }
                Some(_) => self.framing = Framing::Stream,
                None => {}
            }
        }
        if let Framing::Whole(document) = &mut self.framing {
            return document.next(bytes, self.limit);
        }
        loop {
            match self.events.next(bytes)? {
                Ok(SseEvent::Message(event)) if !event.data.trim().is_empty() => {
                    return Some(Ok(Payload {
                        data: event.data,
                        event: (event.event != "message").then(|| event.event.into()),
                        is_whole: false,
                    }));
                }
                Ok(_) => {}
                Err(_) => return Some(Err(TooLarge)),
            }
        }
    }
}

/// Finds a JSON object's last byte, so that the verdict needn't wait for the body's end.
#[derive(Debug, Default)]
struct Document {
    bytes: Vec<u8>,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

impl Document {
    fn next(&mut self, bytes: &mut &[u8], limit: usize) -> Option<Result<Payload, TooLarge>> {
        let room = limit - self.bytes.len();
        let end = bytes.iter().take(room).position(|&byte| self.closes(byte));
        let (taken, rest) = bytes.split_at(end.map_or(bytes.len(), |last| last + 1));
        *bytes = rest;
        if taken.len() > room {
            return Some(Err(TooLarge));
        }
        self.bytes.extend_from_slice(taken);
        end.map(|_| {
            Ok(Payload {
                data: String::from_utf8_lossy(&std::mem::take(&mut self.bytes)).into(),
                event: None,
                is_whole: true,
            })
        })
    }

    fn closes(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.after_backslash => self.after_backslash = false,
            b'\\' => self.after_backslash = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string => {
                self.depth = self.depth.saturating_sub(1);
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}
