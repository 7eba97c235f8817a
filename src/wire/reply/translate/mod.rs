//! Rewrites tool calls in a reply as it passes.
//!
//! The events of a call that may need it are held until the call is whole, and are then handed on
//! in their order with only its name and arguments changed. Text and reasoning go ahead of them.

mod ledger;

use ledger::Ledger;

use super::{
    Finish, MAX_PAYLOAD, Part, Payload,
    split::{Piece, Splitter},
};
use crate::wire::{Format, tool::CallMap};

#[derive(Debug)]
pub(crate) struct Translator {
    splitter: Splitter,
    queue: Queue,
}

impl Translator {
    pub(crate) fn new(format: Format, map: Box<dyn CallMap>) -> Self {
        Self {
            splitter: Splitter::new(),
            queue: Queue {
                format,
                ledger: Ledger::new(format, map),
                flow: Flow::Passing,
                ready: Vec::new(),
            },
        }
    }

    /// The bytes that can be handed on now.
    pub(crate) fn translate(&mut self, frame: &[u8]) -> Vec<u8> {
        self.queue.ready.reserve_exact(frame.len());
        self.splitter.split(frame, |piece| self.queue.take(piece));
        if matches!(self.queue.flow, Flow::Ended) {
            return self.flush();
        }
        std::mem::take(&mut self.queue.ready)
    }

    /// Stops translating, and gives whatever is held as it came.
    pub(crate) fn flush(&mut self) -> Vec<u8> {
        self.splitter.stop(|piece| self.queue.take(piece));
        std::mem::take(&mut self.queue.ready)
    }
}

#[derive(Debug)]
struct Queue {
    format: Format,
    ledger: Ledger,
    flow: Flow,
    ready: Vec<u8>,
}

#[derive(Debug)]
enum Flow {
    Passing,
    /// A call that may be translated is open.
    Holding(Backlog),
    /// The reply is over, and whatever follows passes unread.
    Ended,
}

#[derive(Debug, Default)]
struct Backlog {
    events: Vec<Event>,
    bytes: usize,
    /// Whether nothing has gone ahead of the last event.
    is_last_piece: bool,
}

#[derive(Debug)]
struct Event {
    bytes: Vec<u8>,
    payload: Payload,
    /// The call that each of its fragments belongs to.
    slots: Vec<usize>,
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
            (Piece::Event(bytes, payload), _) => self.take_event(bytes, payload),
            // The LF of a CRLF follows its event, while a keep-alive goes ahead.
            (Piece::Filler(bytes), Flow::Holding(backlog))
                if backlog.is_last_piece && bytes.trim_ascii().is_empty() =>
            {
                backlog.bytes += bytes.len();
                if let Some(last) = backlog.events.last_mut() {
                    last.bytes.extend_from_slice(bytes);
                }
            }
            (Piece::Filler(bytes), _) => self.pass(bytes),
            (Piece::Unread(bytes), _) => {
                self.ledger.leave_unsettled();
                self.release(Flow::Ended);
                self.pass(bytes);
            }
        }
        if matches!(&self.flow, Flow::Holding(backlog) if backlog.bytes > MAX_PAYLOAD) {
            self.ledger.leave_unsettled();
            self.release(Flow::Passing);
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: Payload) {
        let is_holding = matches!(self.flow, Flow::Holding(_));
        if !is_holding && !payload.data.contains(self.format.words().call_marker) {
            return self.pass(bytes);
        }
        let contents = self.read(&payload);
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
            self.hold(&bytes, Payload { data, ..payload }, contents.slots);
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
                Part::Finish(Finish::Stop | Finish::ToolCalls) => {}
                Part::Recap { .. } | Part::Usage(_) | Part::Done => {}
            }
        }
        contents
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.ready.extend_from_slice(bytes);
        if let Flow::Holding(backlog) = &mut self.flow {
            backlog.is_last_piece = false;
        }
    }

    fn hold(&mut self, bytes: &[u8], payload: Payload, slots: Vec<usize>) {
        let mut backlog = self.take_backlog();
        backlog.bytes += bytes.len();
        backlog.is_last_piece = true;
        backlog.events.push(Event {
            bytes: bytes.to_vec(),
            payload,
            slots,
        });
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
        for event in self.take_backlog().events {
            let rewritten = self.ledger.rewrite(&event.payload, &event.slots);
            self.ready.extend(rewritten.unwrap_or(event.bytes));
        }
        self.flow = next;
    }
}
