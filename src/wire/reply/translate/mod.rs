//! Rewrites tool calls in a reply as it passes.
//!
//! The events of a call that may need it are held until the call is whole, and are then handed on
//! in their order with only its name and arguments changed. Text and reasoning go ahead of them.
//! Meanwhile the caller gets keep-alives.

mod backlog;
mod ledger;
#[cfg(test)]
mod tests;

use std::time::Instant;

use backlog::Backlog;
use bytes::Bytes;
use ledger::Ledger;

use super::{
    BOM, Finish, Part, Payload, Piece, Splitter,
    silence::{self, Silence},
};
use crate::wire::{Format, tool::CallMap};

/// A call with more arguments than this is not translated.
const MAX_ARGUMENTS: usize = 16 << 20;

/// One event may hold all of a call, escaped once more, beside the rest of the reply. A larger one
/// ends the translating.
pub(super) const MAX_EVENT: usize = 3 * MAX_ARGUMENTS;

#[derive(Debug)]
pub(crate) struct Translator {
    splitter: Splitter,
    queue: Queue,
    silence: Silence,
    start: Start,
}

/// What the caller has had so far.
#[derive(Debug, PartialEq, Eq)]
enum Start {
    Nothing,
    KeepAlives,
    Reply,
}

impl Translator {
    pub(crate) fn new(format: Format, map: Box<dyn CallMap>) -> Self {
        Self {
            splitter: Splitter::with_limit(MAX_EVENT),
            queue: Queue {
                format,
                ledger: Ledger::new(format, map),
                flow: Flow::Passing,
                ready: Vec::new(),
                has_progress: false,
                latest: None,
            },
            silence: Silence::default(),
            start: Start::Nothing,
        }
    }

    /// The bytes that can be handed on now.
    pub(crate) fn translate(&mut self, frame: Bytes) -> Bytes {
        self.splitter.split(&frame, |piece| self.queue.take(piece));
        if matches!(self.queue.flow, Flow::Ended) {
            return self.flush().into();
        }
        if std::mem::take(&mut self.queue.has_progress) {
            self.silence.end();
        } else if !frame.is_empty() {
            self.silence.hide_frame();
        }
        self.take_ready().into()
    }

    /// The upstream has no more for now. Gives a keep-alive if one is due.
    pub(crate) fn keep_alive(&mut self, now: Instant) -> Option<Vec<u8>> {
        if !self.silence.take_due(now, silence::PATIENCE) {
            return None;
        }
        if self.start == Start::Nothing {
            self.start = Start::KeepAlives;
        }
        let latest = self.queue.latest.as_ref().map(|latest| &*latest.data);
        Some(silence::keep_alive(self.queue.format, self.splitter.is_stream(), latest).into())
    }

    /// Stops translating, and gives whatever is held as it came.
    pub(crate) fn flush(&mut self) -> Vec<u8> {
        self.splitter.stop(|piece| self.queue.take(piece));
        self.silence.end();
        self.take_ready()
    }

    fn take_ready(&mut self) -> Vec<u8> {
        let mut ready = std::mem::take(&mut self.queue.ready);
        if !ready.is_empty() {
            // Readers skip a BOM only at the very start.
            if self.start == Start::KeepAlives && ready.starts_with(BOM) {
                ready.drain(..BOM.len());
            }
            self.start = Start::Reply;
        }
        ready
    }
}

#[derive(Debug)]
struct Queue {
    format: Format,
    ledger: Ledger,
    flow: Flow,
    ready: Vec<u8>,
    /// Whether the reply has moved on for the caller. What overtakes a held call doesn't count,
    /// since some callers take no comment as a sign of life.
    has_progress: bool,
    /// What a keep-alive is modelled on: an event from before the holding began, or else the first one held.
    latest: Option<Payload>,
}

#[derive(Debug)]
enum Flow {
    Passing,
    /// A call that may be translated is open.
    Holding(Backlog),
    /// The reply is over, and whatever follows passes unread.
    Ended,
}

/// What an event turned out to hold.
#[derive(Default)]
struct Contents {
    slots: Vec<usize>,
    has_prose: bool,
    closes_call: bool,
    ends_reply: bool,
}

impl Queue {
    fn take(&mut self, piece: Piece<'_>) {
        match (piece, &mut self.flow) {
            (Piece::Event(bytes, _), Flow::Ended) => self.pass(bytes),
            (Piece::Event(bytes, payload), _) => {
                self.take_event(bytes, &payload);
                if self.latest.is_none() || matches!(self.flow, Flow::Passing) {
                    self.latest = Some(payload);
                }
            }
            (Piece::Filler(bytes), Flow::Holding(backlog)) => {
                if !backlog.keep_filler(bytes) {
                    self.pass(bytes);
                }
            }
            (Piece::Filler(bytes), _) => self.pass(bytes),
            (Piece::Unread(bytes), _) => {
                self.ledger.leave_unsettled();
                self.release(Flow::Ended);
                self.pass(bytes);
            }
        }
        if matches!(&self.flow, Flow::Holding(backlog) if backlog.is_overfull()) {
            self.ledger.leave_unsettled();
            self.release(Flow::Passing);
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: &Payload) {
        let is_holding = matches!(self.flow, Flow::Holding(_));
        if !is_holding && !payload.data.contains(self.format.words().call_marker) {
            return self.pass(bytes);
        }
        let contents = self.read(payload);
        let is_of_call = contents.closes_call || !contents.slots.is_empty();
        if contents.ends_reply {
            self.hold(bytes, payload, contents.slots);
            self.release(Flow::Ended);
        } else if !self.ledger.has_open() {
            self.hold(bytes, payload, contents.slots);
            self.release(Flow::Passing);
        } else if !is_of_call {
            self.pass(bytes);
        } else if contents.has_prose
            && let Some([prose, data]) = self.format.shape().separate_prose(&payload.data)
        {
            self.pass(&payload.with_data(&prose));
            let bytes = payload.with_data(&data);
            let calls = Payload {
                data,
                event: payload.event.clone(),
                is_whole: payload.is_whole,
            };
            self.hold(&bytes, &calls, contents.slots);
        } else {
            self.hold(bytes, payload, contents.slots);
        }
    }

    /// Tells the ledger what an event says.
    fn read(&mut self, payload: &Payload) -> Contents {
        let mut contents = Contents::default();
        let Some(parts) = self.format.shape().read_parts(payload) else {
            self.ledger.leave_unsettled();
            contents.ends_reply = true;
            return contents;
        };
        let is_finish = parts.iter().any(|part| matches!(part, Part::Finish(_)));
        if !is_finish && self.ledger.end_doubt() {
            self.release(Flow::Passing);
        }
        for part in parts {
            contents.ends_reply |= matches!(part, Part::Finish(_) | Part::Error(_) | Part::Done);
            match part {
                Part::Reasoning(_) | Part::Text(_) => contents.has_prose = true,
                Part::Call(fragment) => contents.slots.push(self.ledger.note(&fragment)),
                Part::BlockEnd(index) => contents.closes_call |= self.ledger.close(index),
                // The limit cut the last call, even where what is left of it parses.
                Part::Finish(Finish::Length) => self.ledger.leave_last(),
                Part::Finish(Finish::Other(_)) | Part::Error(_) => self.ledger.leave_unsettled(),
                Part::Finish(Finish::Stop | Finish::StopSequence | Finish::ToolCalls) => {}
                Part::Refusal(_)
                | Part::UnreadCall
                | Part::PassBack { .. }
                | Part::Recap { .. }
                | Part::Usage(_)
                | Part::Done => {}
            }
        }
        contents
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.ready.extend_from_slice(bytes);
        match &mut self.flow {
            Flow::Holding(backlog) => backlog.note_overtaken(),
            Flow::Passing | Flow::Ended => self.has_progress = true,
        }
    }

    fn hold(&mut self, bytes: &[u8], payload: &Payload, slots: Vec<usize>) {
        let mut backlog = self.take_backlog();
        backlog.push(self.format, bytes, payload, slots);
        self.flow = Flow::Holding(backlog);
    }

    fn take_backlog(&mut self) -> Backlog {
        match &mut self.flow {
            Flow::Holding(backlog) => std::mem::take(backlog),
            Flow::Passing | Flow::Ended => Backlog::default(),
        }
    }

    /// Settles every call so far, and hands on what was held.
    fn release(&mut self, next: Flow) {
        self.ledger.settle();
        for event in self.take_backlog().into_events(self.format) {
            let rewritten = self.ledger.rewrite(&event);
            let bytes = rewritten.unwrap_or(event.bytes);
            if self.ready.is_empty() {
                self.ready = bytes;
            } else {
                self.ready.extend(bytes);
            }
        }
        self.has_progress = true;
        self.flow = next;
    }
}
