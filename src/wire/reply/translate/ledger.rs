//! Where each of a reply's calls stands on its way to being translated.

use super::{MAX_ARGUMENTS, backlog::Event};
use crate::wire::{
    Format,
    json::{Object, quote},
    reply::{CallFragment, Extent, Part, calls::Calls},
    splice::Splice,
    tool::{CallMap, Renamed},
};

#[derive(Debug)]
enum State {
    /// It may be translated, and is not whole yet.
    Open,
    /// It ended with no arguments. Only the next event tells whether it was cut.
    Doubtful,
    /// It waits only for the calls that are held with it.
    Whole,
    Untouched,
    Translated {
        call: Renamed,
        /// Whether a piece has carried the new arguments, which leaves none for the others.
        is_written: bool,
    },
}

impl State {
    fn is_open(&self) -> bool {
        matches!(self, Self::Open | Self::Doubtful)
    }

    fn is_settled(&self) -> bool {
        matches!(self, Self::Untouched | Self::Translated { .. })
    }
}

#[derive(Debug)]
pub(super) struct Ledger {
    format: Format,
    map: Box<dyn CallMap>,
    calls: Calls,
    /// One for each of `calls`.
    states: Vec<State>,
    /// How many of them are open, and how many from the first on are settled for certain.
    open: usize,
    settled: usize,
}

impl Ledger {
    pub(super) fn new(format: Format, map: Box<dyn CallMap>) -> Self {
        Self {
            format,
            map,
            calls: Calls::default(),
            states: Vec::new(),
            open: 0,
            settled: 0,
        }
    }

    pub(super) fn has_open(&self) -> bool {
        self.open > 0
    }

    /// A call that is settled stays as it is.
    fn set(&mut self, slot: usize, state: State) {
        let current = &mut self.states[slot];
        if !current.is_settled() {
            self.open = self.open + usize::from(state.is_open()) - usize::from(current.is_open());
            if state.is_settled() {
                self.calls.forget_arguments(slot);
            }
            *current = state;
        }
    }

    /// Says which call a fragment belongs to.
    pub(super) fn note(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.calls.place(fragment);
        if slot == self.states.len() {
            // A later call needn't wait for the reply's end behind one that is already whole.
            if let Some(earlier) = slot.checked_sub(1)
                && self.states[earlier].is_open()
                && Object::parse(self.calls.get(earlier).arguments())
                    .is_some_and(|all| !all.members.is_empty())
            {
                self.set(earlier, State::Whole);
            }
            self.states.push(State::Open);
            self.open += 1;
        }
        let name = self.calls.name(slot);
        if fragment.is_special || !(name.is_empty() || self.map.applies_to(name)) {
            self.set(slot, State::Untouched);
        }
        // Only these are kept, so a call that is not ours costs no memory.
        if !self.states[slot].is_settled() {
            self.calls.add_arguments(slot, fragment);
        }
        if self.calls.size(slot) > MAX_ARGUMENTS {
            self.set(slot, State::Untouched);
        }
        slot
    }

    /// Says whether the block that ended was a call.
    pub(super) fn close(&mut self, index: u64) -> bool {
        let Some(slot) = self.calls.slot_of(index) else {
            return false;
        };
        if self.states[slot].is_open() {
            let is_last = slot + 1 == self.states.len();
            if is_last && matches!(self.calls.get(slot).arguments(), "" | "{}") {
                self.set(slot, State::Doubtful);
            } else {
                self.set(slot, State::Whole);
            }
        }
        true
    }

    /// The reply went on, so the last call was not cut. Says whether no other was still open.
    pub(super) fn end_doubt(&mut self) -> bool {
        let was_doubtful = matches!(self.states.last(), Some(State::Doubtful));
        if was_doubtful {
            self.set(self.states.len() - 1, State::Whole);
        }
        was_doubtful && !self.has_open()
    }

    pub(super) fn leave_last(&mut self) {
        if let Some(last) = self.states.len().checked_sub(1) {
            self.set(last, State::Untouched);
        }
    }

    pub(super) fn leave_unsettled(&mut self) {
        for slot in self.settled..self.states.len() {
            self.set(slot, State::Untouched);
        }
    }

    /// Translates the calls that wait for it.
    pub(super) fn settle(&mut self) {
        // With a fragment that may belong to either of two calls, neither can be trusted.
        if self.calls.is_ambiguous() {
            self.leave_unsettled();
        }
        for slot in self.settled..self.states.len() {
            if !self.states[slot].is_settled() {
                self.set(slot, self.translated(slot).unwrap_or(State::Untouched));
            }
        }
        self.settled = self.states.len();
    }

    fn translated(&self, slot: usize) -> Option<State> {
        let call = self.calls.get(slot);
        if !self.map.applies_to(call.name()) {
            return None;
        }
        Some(State::Translated {
            call: self.map.map(call.name(), call.arguments())?,
            is_written: false,
        })
    }

    /// An event with its translated calls changed, or `None` if it has none.
    ///
    /// The first piece of a call's arguments gets all of the new ones, and so does each restatement.
    pub(super) fn rewrite(&mut self, event: &Event) -> Option<Vec<u8>> {
        let is_translated = |slot: &usize| matches!(self.states[*slot], State::Translated { .. });
        if !event.slots.iter().any(is_translated) {
            return None;
        }
        let mut payload = event.payload()?;
        let parts = self.format.shape().read_parts(&payload)?.into_iter();
        let fragments = parts.filter_map(|part| match part {
            Part::Call(fragment) => Some(fragment),
            _ => None,
        });
        let mut splice = Splice::new(&payload.data);
        for (fragment, &slot) in fragments.zip(&event.slots) {
            self.rewrite_fragment(&mut splice, &fragment, slot);
        }
        let data = splice.finish()?;
        // It may be large, and is freed before the next copy is made.
        payload.data = String::new();
        Some(payload.with_data(&data))
    }

    fn rewrite_fragment(
        &mut self,
        splice: &mut Splice<'_>,
        fragment: &CallFragment<'_>,
        slot: usize,
    ) {
        let State::Translated { call, is_written } = &mut self.states[slot] else {
            return;
        };
        let name = fragment.name().and(fragment.name);
        if let Some(name) = name {
            splice.replace(name.0, quote(&call.name));
        }

        let words = self.format.words();
        let own_form = self.calls.quotes_arguments(slot);
        let is_quoted = own_form.unwrap_or(words.quotes_arguments);
        let carries_arguments = match (fragment.extent, own_form) {
            // With no piece to carry them, a host that adds pieces up would get none.
            (Extent::Opening, _) => !self.calls.has_pieces(slot),
            (Extent::Restated, _) => true,
            // The model wrote none, so they go beside the name.
            (Extent::Piece, None) => name.is_some() && !*is_written,
            (Extent::Piece, Some(_)) => fragment
                .arguments
                .is_some_and(|raw| !raw.is_null() && raw.escaped().is_some() == is_quoted),
        };
        if !carries_arguments {
            return;
        }
        let is_later_piece =
            fragment.extent == Extent::Piece && std::mem::replace(is_written, true);
        let new = if is_later_piece && is_quoted {
            quote("")
        } else {
            call.written_arguments(is_quoted)
        };
        if let Some(old) = fragment.arguments {
            splice.replace(old.0, new);
        } else if let Some(name) = name {
            splice.insert_after(name.0, format!(",\"{}\":{new}", words.arguments));
        }
    }
}
