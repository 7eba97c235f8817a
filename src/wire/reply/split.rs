//! Cuts a reply into events that keep their bytes, for whoever must change or drop one.

use super::{BOM, Payload, deframe::Deframer};

/// The room that is kept for the next event after a large one.
const USUAL_EVENT: usize = 64 << 10;

/// The pieces of a reply add up to its bytes, however it was framed.
#[derive(Debug)]
pub(crate) enum Piece<'a> {
    Event(&'a [u8], Payload),
    /// A comment, a blank line between events, or an event with no data.
    Filler(&'a [u8]),
    /// Bytes that are no longer read: an event too large, and all after it.
    Unread(&'a [u8]),
}

#[derive(Debug)]
pub(crate) struct Splitter {
    /// `None` once reading has stopped.
    deframer: Option<Deframer>,
    pending: Vec<u8>,
    in_event: bool,
    limit: usize,
}

impl Splitter {
    #[cfg(feature = "async-openai")]
    pub(crate) fn new() -> Self {
        Self::with_limit(super::MAX_PAYLOAD)
    }

    /// `limit` is the size of the largest event that is read.
    pub(super) fn with_limit(limit: usize) -> Self {
        Self {
            deframer: Some(Deframer::new(limit)),
            pending: Vec::new(),
            in_event: false,
            limit,
        }
    }

    /// Whether the reply is known to be an event stream, and is still read.
    pub(super) fn is_stream(&self) -> bool {
        self.deframer.as_ref().is_some_and(Deframer::is_stream)
    }

    pub(super) fn pending_length(&self) -> usize {
        self.pending.len()
    }

    /// Whether whole events may pass without being read here.
    pub(super) fn is_between_events(&self) -> bool {
        self.is_stream() && self.pending.is_empty()
    }

    pub(crate) fn split(&mut self, mut frame: &[u8], mut on_piece: impl FnMut(Piece<'_>)) {
        while !frame.is_empty() {
            let Some(deframer) = &mut self.deframer else {
                return on_piece(Piece::Unread(frame));
            };
            let line_end = memchr::memchr2(b'\n', b'\r', frame);
            let line = &frame[..line_end.map_or(frame.len(), |last| last + 1)];
            let mut unread = line;
            let payload = deframer.next(&mut unread);
            let (taken, rest) = frame.split_at(line.len() - unread.len());
            self.pending.extend_from_slice(taken);
            frame = rest;

            match payload {
                _ if self.pending.len() > self.limit => self.stop(&mut on_piece),
                Some(Err(_)) => self.stop(&mut on_piece),
                Some(Ok(payload)) => {
                    if payload.is_whole {
                        self.deframer = None;
                    }
                    on_piece(Piece::Event(&self.pending, payload));
                    self.pending.clear();
                    self.pending.shrink_to(USUAL_EVENT);
                    self.in_event = false;
                }
                None if line_end.is_some() && !deframer.is_whole() => {
                    let line = self.pending.strip_prefix(BOM).unwrap_or(&self.pending);
                    self.in_event = if self.in_event {
                        // An event with no data ends like any other, but gives no payload.
                        !matches!(line, [.., b'\n', b'\n' | b'\r'] | [.., b'\r', b'\r'])
                    } else {
                        line.starts_with(b"data") || line.starts_with(b"event")
                    };
                    if !self.in_event {
                        on_piece(Piece::Filler(&self.pending));
                        self.pending.clear();
                    }
                }
                None => {}
            }
        }
    }

    /// Stops reading, and hands on the event that was not complete.
    pub(crate) fn stop(&mut self, mut on_piece: impl FnMut(Piece<'_>)) {
        self.deframer = None;
        on_piece(Piece::Unread(&std::mem::take(&mut self.pending)));
    }
}

/// Where the first event in `bytes` ends. One that ends in bare carriage returns is not found.
pub(super) fn first_event_end(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .find(|&end| ends_event(&bytes[..end]))
}

/// Where the last one ends.
pub(super) fn last_event_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .find(|&end| ends_event(&bytes[..end]))
}

fn ends_event(bytes: &[u8]) -> bool {
    matches!(bytes, [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'])
}
