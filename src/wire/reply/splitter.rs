//! Cuts a reply, in frames of any size, into its events.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use crate::wire::json::StringTracker;

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// The most that is read of one stream event, or of one reply that is not streamed.
const MAX_PAYLOAD: usize = 16 << 20;

/// The buffer shrinks back to this capacity after a large event.
const USUAL_EVENT: usize = 2 << 10;

/// The data of one stream event, or all of a reply that is not streamed.
#[derive(Debug)]
pub(crate) struct Payload {
    pub(crate) data: String,
    /// The event's name, unless it is the default.
    pub(crate) event: Option<String>,
    /// Whether this is all of a reply that is not streamed.
    pub(crate) is_whole: bool,
}

impl Payload {
    /// Decodes the bytes of a [`Piece::Event`]. Returns `None` for an event with no data.
    pub(super) fn decode(mut bytes: &[u8]) -> Option<Self> {
        if let [b'{', ..] = after_padding(bytes) {
            return Some(Self {
                data: String::from_utf8_lossy(after_padding(bytes)).into(),
                event: None,
                is_whole: true,
            });
        }
        let mut decoder = SseDecoder::with_limit(NonZeroUsize::MAX);
        loop {
            if let SseEvent::Message(event) = decoder.next(&mut bytes)?.ok()? {
                return (!event.data.trim().is_empty()).then(|| Self {
                    data: event.data,
                    event: (event.event != "message").then(|| event.event.into()),
                    is_whole: false,
                });
            }
        }
    }

    /// Encodes this event, or whole reply, with `data` in place of its own.
    pub(crate) fn with_data(&self, data: &str) -> Vec<u8> {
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

/// A slice of a reply. Concatenated, the pieces are exactly the reply's bytes.
#[derive(Debug)]
pub(crate) enum Piece<'a> {
    /// A stream event, or all of a reply that is not streamed.
    Event(&'a [u8], Payload),
    /// A comment, a blank line between events, or an event with no data.
    Filler(&'a [u8]),
    /// Bytes that are no longer read: an event too large, or what follows a whole reply.
    Unread(&'a [u8]),
}

#[derive(Debug)]
pub(crate) struct Splitter {
    state: SplitterState,
    /// The start of a piece that is not complete yet.
    pending: Vec<u8>,
    limit: usize,
}

#[derive(Debug)]
enum SplitterState {
    /// Only white space or a BOM so far. The next byte tells a stream from a JSON document, since
    /// gateways send wrong content types.
    Padding,
    /// In a stream, at the start of a line outside any event.
    BetweenEvents,
    /// In a stream's event, which a blank line will end.
    InEvent,
    /// Inside a reply that is not streamed. Braces are counted to find its end, so that the verdict
    /// needn't wait for the end of the body.
    InDocument {
        depth: usize,
        strings: StringTracker,
    },
    /// The document has ended or reading was given up. All further bytes are `Piece::Unread`.
    Stopped,
}

impl Default for Splitter {
    fn default() -> Self {
        Self::with_limit(MAX_PAYLOAD)
    }
}

impl Splitter {
    /// `limit` is the size of the largest event that is read.
    pub(super) fn with_limit(limit: usize) -> Self {
        Self {
            state: SplitterState::Padding,
            pending: Vec::new(),
            limit,
        }
    }

    /// Whether the reply is known to be an event stream, and is still read.
    pub(crate) fn is_stream(&self) -> bool {
        matches!(
            self.state,
            SplitterState::BetweenEvents | SplitterState::InEvent
        )
    }

    pub(crate) fn split(&mut self, mut frame: &[u8], mut on_piece: impl FnMut(Piece<'_>)) {
        while !frame.is_empty() {
            if matches!(self.state, SplitterState::Stopped) {
                return on_piece(Piece::Unread(frame));
            }
            let end = self.next_boundary(frame);
            let (taken, rest) = frame.split_at(end.map_or(frame.len(), |last| last + 1));
            if self.pending.len() + taken.len() > self.limit {
                self.stop(&mut on_piece);
                continue;
            }
            self.pending.extend_from_slice(taken);
            frame = rest;
            if end.is_some() {
                self.at_boundary(&mut on_piece);
            }
        }
    }

    /// Stops reading, and hands on the event that was not complete.
    pub(crate) fn stop(&mut self, mut on_piece: impl FnMut(Piece<'_>)) {
        self.state = SplitterState::Stopped;
        on_piece(Piece::Unread(&std::mem::take(&mut self.pending)));
    }

    /// The position of the byte that ends the next line, or the document.
    fn next_boundary(&mut self, frame: &[u8]) -> Option<usize> {
        let line_end = |bytes| memchr::memchr2(b'\n', b'\r', bytes);
        if matches!(self.state, SplitterState::Padding) {
            match after_padding(&frame[..line_end(frame).unwrap_or(frame.len())]) {
                [] => {}
                [b'{', ..] => {
                    let strings = StringTracker::default();
                    self.state = SplitterState::InDocument { depth: 0, strings };
                }
                _ => self.state = SplitterState::BetweenEvents,
            }
        }
        let SplitterState::InDocument { depth, strings } = &mut self.state else {
            return line_end(frame);
        };
        frame.iter().position(|&byte| {
            let is_outside = strings.is_outside(byte);
            *depth += usize::from(is_outside && byte == b'{');
            let closes = is_outside && byte == b'}';
            *depth -= usize::from(closes);
            closes && *depth == 0
        })
    }

    fn at_boundary(&mut self, on_piece: &mut impl FnMut(Piece<'_>)) {
        let lines = self.pending.strip_prefix(BOM).unwrap_or(&self.pending);
        let opens_event = lines.starts_with(b"data") || lines.starts_with(b"event");
        let ends_blank = matches!(lines, [.., b'\n', b'\n' | b'\r'] | [.., b'\r', b'\r']);
        let payload = match self.state {
            SplitterState::BetweenEvents if opens_event => {
                self.state = SplitterState::InEvent;
                return;
            }
            SplitterState::InEvent if !ends_blank => return,
            SplitterState::InEvent => {
                self.state = SplitterState::BetweenEvents;
                Payload::decode(&self.pending)
            }
            SplitterState::InDocument { .. } => {
                self.state = SplitterState::Stopped;
                Payload::decode(&self.pending)
            }
            SplitterState::Padding | SplitterState::BetweenEvents | SplitterState::Stopped => None,
        };
        on_piece(match payload {
            Some(payload) => Piece::Event(&self.pending, payload),
            None => Piece::Filler(&self.pending),
        });
        self.pending.clear();
        self.pending.shrink_to(USUAL_EVENT);
    }
}

/// Skips white space and a BOM. A frame may end inside the BOM, so its bytes are skipped one by
/// one.
fn after_padding(bytes: &[u8]) -> &[u8] {
    let is_padding = |byte: &&u8| byte.is_ascii_whitespace() || BOM.contains(byte);
    &bytes[bytes.iter().take_while(is_padding).count()..]
}
