//! The events that are held until a call is complete.

use std::collections::HashMap;

use super::MAX_EVENT;
use crate::wire::{
    Format,
    reply::{CallFragment, Extent, Part, Payload},
    splice::Splice,
};

/// Up to this many bytes, every event is kept unchanged. An event is some 60 times the size of its
/// token, so beyond that the argument fragments are merged into earlier events.
const MAX_EXACT: usize = 4 << 20;

/// The most text that is joined to one event.
const MAX_JOINED: usize = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct HeldEvents {
    events: Vec<HeldEvent>,
    size: usize,
    /// For each call's slot, the event that its next fragment may be merged into.
    runs: HashMap<usize, ArgumentRun>,
    /// Whether the last thing read was held here, and not passed ahead.
    is_last_piece: bool,
}

#[derive(Debug)]
pub(super) struct HeldEvent {
    pub(super) bytes: Vec<u8>,
    /// The call that each of its fragments belongs to.
    pub(super) slots: Vec<usize>,
    /// The arguments of later events, still escaped.
    joined: String,
}

#[derive(Debug)]
struct ArgumentRun {
    event: usize,
    /// The call's id and name in that event. A fragment with different ones can't be merged.
    labels: [Option<String>; 2],
}

impl HeldEvents {
    /// The limit allows for a call's fragments, plus one event that repeats them all.
    pub(super) fn is_overfull(&self) -> bool {
        self.size > 2 * MAX_EVENT
    }

    pub(super) fn push(
        &mut self,
        format: Format,
        bytes: &[u8],
        payload: &Payload,
        slots: Vec<usize>,
    ) {
        self.is_last_piece = true;
        if self.size > MAX_EXACT && self.join(format, payload, &slots) {
            return;
        }
        self.size += bytes.len() + size_of::<HeldEvent>();
        self.events.push(HeldEvent {
            bytes: bytes.to_vec(),
            slots,
            joined: String::new(),
        });
    }

    /// Merges an event's arguments into an earlier event. If it returns false, the event must be
    /// pushed next.
    fn join(&mut self, format: Format, payload: &Payload, slots: &[usize]) -> bool {
        let (Some((piece, text)), &[slot]) = (lone_piece(format, payload), slots) else {
            self.runs = HashMap::new();
            return false;
        };
        let labels = [piece.id(), piece.name()].map(|label| label.map(String::from));
        if let Some(run) = self.runs.get(&slot)
            && run.labels == labels
            && let joined = &mut self.events[run.event].joined
            && joined.len() + text.len() <= MAX_JOINED
        {
            joined.push_str(text);
            self.size += text.len();
            return true;
        }
        let event = self.events.len();
        self.runs.insert(slot, ArgumentRun { event, labels });
        false
    }

    /// Keeps blank filler, such as the LF of a CRLF, with the event that it follows.
    pub(super) fn keep_filler(&mut self, bytes: &[u8]) -> bool {
        let is_kept = self.is_last_piece && bytes.trim_ascii().is_empty();
        // A merged event is encoded again with its own line ends, so it needs no filler.
        let last = self.events.last_mut();
        if is_kept && let Some(last) = last.filter(|last| last.joined.is_empty()) {
            last.bytes.extend_from_slice(bytes);
            self.size += bytes.len();
        }
        is_kept
    }

    pub(super) fn note_overtaken(&mut self) {
        self.is_last_piece = false;
    }

    pub(super) fn into_events(self, format: Format) -> impl Iterator<Item = HeldEvent> {
        self.events.into_iter().map(move |mut event| {
            if let Some(bytes) = event.with_joined(format) {
                event.bytes = bytes;
            }
            event
        })
    }
}

impl HeldEvent {
    /// Decoded on demand, since storing the payload too would double the memory.
    pub(super) fn payload(&self) -> Option<Payload> {
        Payload::decode(&self.bytes)
    }

    fn with_joined(&self, format: Format) -> Option<Vec<u8>> {
        if self.joined.is_empty() {
            return None;
        }
        let payload = self.payload()?;
        let (_, text) = lone_piece(format, &payload)?;
        let mut splice = Splice::new(&payload.data);
        splice.insert_after(text, &self.joined);
        Some(payload.with_data(&splice.into_text()))
    }
}

/// The argument fragment and its escaped text, if the event holds nothing else.
fn lone_piece(format: Format, payload: &Payload) -> Option<(CallFragment<'_>, &str)> {
    let mut parts = format.api().read_parts(payload)?;
    // Some servers put a running total on every event, and the last event has it too.
    parts.retain(|part| !matches!(part, Part::Usage(_)));
    match parts[..] {
        [Part::Call(piece)] if piece.extent == Extent::Piece && !piece.has_other_choices => {
            Some((piece, piece.arguments?.escaped()?))
        }
        _ => None,
    }
}
