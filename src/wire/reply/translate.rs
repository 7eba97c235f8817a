//! Rewrites tool calls in a reply as it passes.
//!
//! The events of a call that may need it are held until the call is whole, and are then handed on
//! in their order with only its name and arguments changed. Text and reasoning go ahead of them.

use std::collections::{BTreeSet, HashMap};

use super::{
    CallFragment, Finish, MAX_PAYLOAD, Part, Payload,
    calls::Calls,
    split::{Piece, Splitter},
};
use crate::wire::{
    Format,
    json::{Object, quote},
    splice::Splice,
    tool::{CallMap, Renamed},
};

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
                map,
                calls: Calls::default(),
                watched: BTreeSet::new(),
                open: BTreeSet::new(),
                maybe_cut: None,
                held: Vec::new(),
                held_bytes: 0,
                was_last_held: false,
                has_ended: false,
                ready: Vec::new(),
            },
        }
    }

    /// The bytes that can be handed on now.
    pub(crate) fn translate(&mut self, frame: &[u8]) -> Vec<u8> {
        self.queue.ready.reserve_exact(frame.len());
        self.splitter.split(frame, |piece| self.queue.take(piece));
        if self.queue.has_ended {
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
struct Held {
    bytes: Vec<u8>,
    /// The event, with the call that each of its fragments belongs to.
    event: Option<(Payload, Vec<usize>)>,
}

#[derive(Debug)]
struct Queue {
    format: Format,
    map: Box<dyn CallMap>,
    calls: Calls,
    /// The calls that may be translated, and those of them that are not whole yet.
    watched: BTreeSet<usize>,
    open: BTreeSet<usize>,
    /// A call that ended with no arguments. Only the next event tells whether it was cut.
    maybe_cut: Option<usize>,
    held: Vec<Held>,
    held_bytes: usize,
    was_last_held: bool,
    has_ended: bool,
    ready: Vec<u8>,
}

impl Queue {
    fn take(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Event(bytes, payload) if !self.has_ended => self.take_event(bytes, payload),
            // The LF of a CRLF follows its event, while a keep-alive goes ahead.
            Piece::Filler(bytes) if self.was_last_held && bytes.trim_ascii().is_empty() => {
                self.hold(bytes, None)
            }
            Piece::Event(bytes, _) | Piece::Filler(bytes) => self.pass(bytes),
            Piece::Unread(bytes) => {
                self.release_unchanged();
                self.pass(bytes);
            }
        }
        if self.held_bytes > MAX_PAYLOAD {
            self.release_unchanged();
        }
    }

    fn take_event(&mut self, bytes: &[u8], payload: Payload) {
        if self.open.is_empty() && !self.format.may_open_call(&payload.data) {
            return self.pass(bytes);
        }
        let mut slots = Vec::new();
        let (mut has_prose, mut is_of_call) = (false, false);
        let parts = self.format.read_parts(&payload);
        if parts.is_none() {
            self.give_up();
        }
        let is_finish = parts
            .iter()
            .flatten()
            .any(|part| matches!(part, Part::Finish(_)));
        if let Some(slot) = self.maybe_cut.take().filter(|_| !is_finish) {
            self.open.remove(&slot);
            if self.open.is_empty() {
                self.release();
            }
        }
        for part in parts.into_iter().flatten() {
            match part {
                Part::Reasoning(_) | Part::Text(_) => has_prose = true,
                Part::Call(fragment) => slots.push(self.note(fragment)),
                Part::BlockEnd(index) => is_of_call |= self.close(index),
                Part::Usage(_) => {}
                Part::Finish(Finish::Stop | Finish::ToolCalls) | Part::Done => {
                    self.has_ended = true
                }
                Part::Finish(Finish::Length) => {
                    // The limit cut the last call, even where what is left of it parses.
                    self.watched.retain(|&slot| slot + 1 != self.calls.len());
                    self.has_ended = true;
                }
                Part::Finish(Finish::Other(_)) | Part::Error(_) => self.give_up(),
            }
        }

        if self.has_ended || self.open.is_empty() {
            self.hold(bytes, Some((payload, slots)));
            self.release();
        } else if slots.is_empty() && !is_of_call {
            self.pass(bytes);
        } else if let Some([prose, data]) = has_prose
            .then(|| self.format.separate_prose(&payload.data))
            .flatten()
        {
            self.pass(&payload.with_data(&prose));
            self.hold(
                &payload.with_data(&data),
                Some((Payload { data, ..payload }, slots)),
            );
        } else {
            self.hold(bytes, Some((payload, slots)));
        }
    }

    fn note(&mut self, fragment: CallFragment<'_>) -> usize {
        let known = self.calls.len();
        let slot = self.calls.place(&fragment);
        if slot == known {
            // A later call needn't wait for the reply's end behind one that is already whole.
            if let Some(earlier) = slot
                .checked_sub(1)
                .filter(|earlier| self.open.contains(earlier))
                && Object::parse(self.calls.get(earlier).arguments())
                    .is_some_and(|all| !all.members.is_empty())
            {
                self.open.remove(&earlier);
            }
            self.watched.insert(slot);
            self.open.insert(slot);
        }
        let name = self.calls.name(slot);
        if !name.is_empty() && !self.map.applies_to(name) {
            self.watched.remove(&slot);
            self.open.remove(&slot);
        }
        // Only these are kept, so a call that is not ours costs no memory.
        if self.watched.contains(&slot) {
            self.calls.add_arguments(slot, fragment.arguments);
        }
        slot
    }

    /// Says whether the block was a call.
    fn close(&mut self, index: u64) -> bool {
        let slot = self.calls.slot_of(index);
        if let Some(slot) = slot.filter(|slot| self.open.contains(slot)) {
            if self.calls.get(slot).arguments() == "{}" {
                self.maybe_cut = Some(slot);
            } else {
                self.open.remove(&slot);
            }
        }
        slot.is_some()
    }

    fn give_up(&mut self) {
        self.watched.clear();
        self.has_ended = true;
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.ready.extend_from_slice(bytes);
        self.was_last_held = false;
    }

    fn hold(&mut self, bytes: &[u8], event: Option<(Payload, Vec<usize>)>) {
        let bytes = bytes.to_vec();
        self.held_bytes += bytes.len();
        self.held.push(Held { bytes, event });
        self.was_last_held = true;
    }

    fn release_unchanged(&mut self) {
        self.watched.clear();
        self.release();
    }

    fn release(&mut self) {
        let watched = std::mem::take(&mut self.watched).into_iter();
        // With a fragment that may belong to either of two calls, neither can be trusted.
        let renamed = watched
            .filter(|_| !self.calls.is_ambiguous())
            .filter_map(|slot| {
                let call = self.calls.get(slot);
                let call = self.map.applies_to(call.name()).then_some(call)?;
                Some((slot, self.map.map(call.name(), call.arguments())?))
            });
        let mut renamed: HashMap<_, _> = renamed.collect();
        for held in std::mem::take(&mut self.held) {
            let event = held.event.filter(|_| !renamed.is_empty());
            let rewritten =
                event.and_then(|(payload, slots)| self.rewrite(&payload, &slots, &mut renamed));
            self.pass(&rewritten.unwrap_or(held.bytes));
        }
        self.open.clear();
        self.held_bytes = 0;
    }

    /// The first fragment of a call's arguments gets all of the new ones, and the rest get none.
    fn rewrite(
        &self,
        payload: &Payload,
        slots: &[usize],
        renamed: &mut HashMap<usize, Renamed>,
    ) -> Option<Vec<u8>> {
        let fragments =
            self.format
                .read_parts(payload)?
                .into_iter()
                .filter_map(|part| match part {
                    Part::Call(fragment) => Some(fragment),
                    _ => None,
                });
        let mut splice = Splice::new(&payload.data);
        for (fragment, slot) in fragments.zip(slots) {
            let Some(call) = renamed.get_mut(slot) else {
                continue;
            };
            if let Some(name) = fragment.name.filter(|_| fragment.name().is_some()) {
                splice.replace(name.0, quote(&call.name));
            }
            let is_text = self.calls.has_text_arguments(*slot);
            if let Some(arguments) = fragment
                .arguments
                .filter(|raw| raw.escaped().is_some() == is_text)
            {
                let new = if is_text {
                    quote(&std::mem::take(&mut call.arguments))
                } else {
                    call.arguments.clone()
                };
                splice.replace(arguments.0, new);
            }
        }
        Some(payload.with_data(&splice.finish()?))
    }
}
