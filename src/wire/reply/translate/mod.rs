//! Rewrites tool calls in a reply as it passes.
//!
//! The events of a call that may need translating are held until the call is complete. They are
//! then passed on in order, with only the name and arguments changed. Text and reasoning overtake
//! them, and meanwhile the caller gets keep-alives.
//!
//! `call_tracker` follows each call's state and rewrites its events, and `held_events` buffers
//! them. What a call becomes is decided by a [`CallMap`], which `host` implements.

mod call_tracker;
mod held_events;
#[cfg(test)]
mod tests;

use std::time::Instant;

use bytes::Bytes;
use call_tracker::CallTracker;
use held_events::HeldEvents;

use super::{
    BOM, Finish, Part, Payload, Piece, Splitter,
    keep_alive::{self, KeepAliveTimer},
};
use crate::wire::{Format, tool::CallMap};

/// A call with more arguments than this is not translated.
const MAX_ARGUMENTS: usize = 16 << 20;

/// The largest event that is read. One event may hold a whole call, escaped twice, and the rest of
/// the reply. After a larger one, nothing more is translated.
pub(super) const MAX_EVENT: usize = 3 * MAX_ARGUMENTS;

#[derive(Debug)]
pub(crate) struct Translator {
    splitter: Splitter,
    queue: EventQueue,
    timer: KeepAliveTimer,
    sent: SentSoFar,
}

/// What the caller has had so far.
#[derive(Debug, PartialEq, Eq)]
enum SentSoFar {
    Nothing,
    KeepAlives,
    Reply,
}

impl Translator {
    pub(crate) fn new(format: Format, map: Box<dyn CallMap>) -> Self {
        Self {
            splitter: Splitter::with_limit(MAX_EVENT),
            queue: EventQueue {
                format,
                call_tracker: CallTracker::new(format, map),
                flow: Flow::Passing,
                ready: Vec::new(),
                has_progress: false,
                latest: None,
            },
            timer: KeepAliveTimer::default(),
            sent: SentSoFar::Nothing,
        }
    }

    /// The bytes that can be handed on now.
    pub(crate) fn translate(&mut self, frame: Bytes) -> Bytes {
        self.splitter.split(&frame, |piece| self.queue.take(piece));
        if matches!(self.queue.flow, Flow::Ended) {
            return self.flush().into();
        }
        if std::mem::take(&mut self.queue.has_progress) {
            self.timer.reset();
        } else if !frame.is_empty() {
            self.timer.note_held_frame();
        }
        self.take_ready().into()
    }

    /// The upstream has no more for now. Gives a keep-alive if one is due.
    pub(crate) fn keep_alive(&mut self, now: Instant) -> Option<Vec<u8>> {
        if !self.timer.take_due(now, keep_alive::INTERVAL) {
            return None;
        }
        if self.sent == SentSoFar::Nothing {
            self.sent = SentSoFar::KeepAlives;
        }
        let latest = self.queue.latest.as_ref().map(|latest| &*latest.data);
        Some(keep_alive::keep_alive(self.queue.format, self.splitter.is_stream(), latest).into())
    }

    /// Stops translating, and returns whatever is held, unchanged.
    pub(crate) fn flush(&mut self) -> Vec<u8> {
        self.splitter.stop(|piece| self.queue.take(piece));
        self.timer.reset();
        self.take_ready()
    }

    fn take_ready(&mut self) -> Vec<u8> {
        let mut ready = std::mem::take(&mut self.queue.ready);
        if !ready.is_empty() {
            // Readers skip a BOM only at the very start.
            if self.sent == SentSoFar::KeepAlives && ready.starts_with(BOM) {
                ready.drain(..BOM.len());
            }
            self.sent = SentSoFar::Reply;
        }
        ready
    }
}

/// Passes each event on, or holds it until its call is settled.
#[derive(Debug)]
struct EventQueue {
    format: Format,
    call_tracker: CallTracker,
    flow: Flow,
    ready: Vec<u8>,
    /// Whether output has gone out that resets the keep-alive timer. Bytes that overtake a held
    /// call don't count, since they may be SSE comments, which some callers ignore.
    has_progress: bool,
    /// The event that a keep-alive copies fields from: the last before holding began, or else the
    /// first held.
    latest: Option<Payload>,
}

#[derive(Debug)]
enum Flow {
    /// No call is held, so events pass at once.
    Passing,
    /// A call that may be translated is open.
    Holding(HeldEvents),
    /// The reply is over, and whatever follows passes unread.
    Ended,
}

/// What an event turned out to hold.
#[derive(Default)]
struct EventContents {
    slots: Vec<usize>,
    has_prose: bool,
    closes_call: bool,
    ends_reply: bool,
}

impl EventQueue {
    fn take(&mut self, piece: Piece<'_>) {
        match (piece, &mut self.flow) {
            (Piece::Event(bytes, _), Flow::Ended) => self.pass(bytes),
            (Piece::Event(bytes, payload), _) => {
                self.take_event(bytes, &payload);
                if self.latest.is_none() || matches!(self.flow, Flow::Passing) {
                    self.latest = Some(payload);
                }
            }
            (Piece::Filler(bytes), Flow::Holding(held_events)) => {
                if !held_events.keep_filler(bytes) {
                    self.pass(bytes);
                }
            }
            (Piece::Filler(bytes), _) => self.pass(bytes),
            (Piece::Unread(bytes), _) => {
                self.call_tracker.skip_unsettled();
                self.release(Flow::Ended);
                self.pass(bytes);
            }
        }
        if matches!(&self.flow, Flow::Holding(held_events) if held_events.is_overfull()) {
            self.call_tracker.skip_unsettled();
            self.release(Flow::Passing);
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: &Payload) {
        let is_holding = matches!(self.flow, Flow::Holding(_));
        if !is_holding && !payload.data.contains(self.format.keys().call_marker) {
            return self.pass(bytes);
        }
        let contents = self.read(payload);
        let is_of_call = contents.closes_call || !contents.slots.is_empty();
        if contents.ends_reply {
            self.hold(bytes, payload, contents.slots);
            self.release(Flow::Ended);
        } else if !self.call_tracker.has_open() {
            self.hold(bytes, payload, contents.slots);
            self.release(Flow::Passing);
        } else if !is_of_call {
            self.pass(bytes);
        } else if contents.has_prose
            && let Some([prose, data]) = self.format.api().separate_prose(&payload.data)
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

    /// Passes an event's parts to the call tracker, and reports what the event held.
    fn read(&mut self, payload: &Payload) -> EventContents {
        let mut contents = EventContents::default();
        let Some(parts) = self.format.api().read_parts(payload) else {
            self.call_tracker.skip_unsettled();
            contents.ends_reply = true;
            return contents;
        };
        let is_finish = parts.iter().any(|part| matches!(part, Part::Finish(_)));
        if !is_finish && self.call_tracker.confirm_last_call() {
            self.release(Flow::Passing);
        }
        for part in parts {
            contents.ends_reply |= matches!(part, Part::Finish(_) | Part::Error(_) | Part::Done);
            match part {
                Part::Reasoning(_) | Part::Text(_) => contents.has_prose = true,
                Part::Call(fragment) => contents.slots.push(self.call_tracker.note(&fragment)),
                Part::BlockEnd(index) => contents.closes_call |= self.call_tracker.close(index),
                // The output limit cut off the last call, so don't translate it even if it parses.
                Part::Finish(Finish::Length) => self.call_tracker.skip_last_call(),
                Part::Finish(Finish::Other(_)) | Part::Error(_) => {
                    self.call_tracker.skip_unsettled()
                }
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
            Flow::Holding(held_events) => held_events.note_overtaken(),
            Flow::Passing | Flow::Ended => self.has_progress = true,
        }
    }

    fn hold(&mut self, bytes: &[u8], payload: &Payload, slots: Vec<usize>) {
        let mut held_events = self.take_held_events();
        held_events.push(self.format, bytes, payload, slots);
        self.flow = Flow::Holding(held_events);
    }

    fn take_held_events(&mut self) -> HeldEvents {
        match &mut self.flow {
            Flow::Holding(held_events) => std::mem::take(held_events),
            Flow::Passing | Flow::Ended => HeldEvents::default(),
        }
    }

    /// Settles every call so far, and hands on what was held.
    fn release(&mut self, next: Flow) {
        self.call_tracker.settle();
        for event in self.take_held_events().into_events(self.format) {
            let rewritten = self.call_tracker.rewrite(&event);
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
