//! The events that wait for a call to be whole.

use std::collections::HashMap;

use super::MAX_EVENT;
use crate::wire::{
    Format,
    reply::{CallFragment, Extent, Part, Payload},
    splice::Splice,
};

/// Up to this size every event is kept as it came. A token's framing is some 60 times the token,
/// so past it the pieces of a call's arguments are joined.
const MAX_EXACT: usize = 4 << 20;

/// The most text that is joined to one event.
const MAX_JOINED: usize = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    events: Vec<Event>,
    size: usize,
    /// By call, the event that its next piece may join.
    runs: HashMap<usize, Run>,
    /// Whether nothing has gone ahead of the last event.
    is_last_piece: bool,
}

#[derive(Debug)]
pub(super) struct Event {
    pub(super) bytes: Vec<u8>,
    /// The call that each of its fragments belongs to.
    pub(super) slots: Vec<usize>,
    /// The arguments of later events, still escaped.
    joined: String,
}

#[derive(Debug)]
struct Run {
    event: usize,
    /// The id and name that the event has. A piece with others says more than its arguments.
    labels: [Option<String>; 2],
}

impl Backlog {
    /// There is room for a call's pieces and for one event that repeats them.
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
        self.size += bytes.len() + size_of::<Event>();
        self.events.push(Event {
            bytes: bytes.to_vec(),
            slots,
            joined: String::new(),
        });
    }

    /// Adds an event's arguments to an earlier one. If it can't, the event must be pushed next.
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
        self.runs.insert(slot, Run { event, labels });
        false
    }

    /// Keeps blank filler, such as the LF of a CRLF, with the event that it follows.
    pub(super) fn keep_filler(&mut self, bytes: &[u8]) -> bool {
        let is_kept = self.is_last_piece && bytes.trim_ascii().is_empty();
        // An event that others have joined is written anew, with its own line ends.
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

    pub(super) fn into_events(self, format: Format) -> impl Iterator<Item = Event> {
        self.events.into_iter().map(move |mut event| {
            if let Some(bytes) = event.with_joined(format) {
                event.bytes = bytes;
            }
            event
        })
    }
}

impl Event {
    /// Read again when it is needed, since keeping it would double the backlog.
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

/// The piece of arguments that is all an event says, and its escaped text.
fn lone_piece(format: Format, payload: &Payload) -> Option<(CallFragment<'_>, &str)> {
    let mut parts = format.shape().read_parts(payload)?;
    // Some servers put a running total on every event, and the last event has it too.
    parts.retain(|part| !matches!(part, Part::Usage(_)));
    match parts[..] {
        [Part::Call(piece)] if piece.extent == Extent::Piece && !piece.has_other_choices => {
            Some((piece, piece.arguments?.escaped()?))
        }
        _ => None,
    }
}
