//! Tracks each call of a reply until it is translated or left unchanged.

use super::{MAX_ARGUMENTS, held_events::HeldEvent};
use crate::wire::{
    Format,
    json::{Object, quote},
    reply::{CallFragment, Extent, Part, calls::CallAssembler},
    splice::Splice,
    tool::{CallMap, Renamed},
};

/// A call starts as `Open`. It is *settled* once it is `Untouched` or `Translated`.
#[derive(Debug)]
enum CallState {
    /// It may be translated, and is not whole yet.
    Open,
    /// It is the last call, and ended with no arguments. The next event tells whether it was cut
    /// off.
    MaybeCut,
    /// It is complete, and waits for the other calls that are held with it.
    Whole,
    /// It passes as the model wrote it.
    Untouched,
    /// Its events are rewritten to make `call`.
    Translated {
        call: Renamed,
        /// Whether a fragment has already carried the new arguments. Later fragments are then
        /// emptied.
        is_written: bool,
    },
}

impl CallState {
    fn is_open(&self) -> bool {
        matches!(self, Self::Open | Self::MaybeCut)
    }

    fn is_settled(&self) -> bool {
        matches!(self, Self::Untouched | Self::Translated { .. })
    }
}

#[derive(Debug)]
pub(super) struct CallTracker {
    format: Format,
    map: Box<dyn CallMap>,
    calls: CallAssembler,
    /// One for each of `calls`.
    states: Vec<CallState>,
    /// How many calls are open.
    open: usize,
    /// Every call before this slot is settled.
    settled: usize,
}

impl CallTracker {
    pub(super) fn new(format: Format, map: Box<dyn CallMap>) -> Self {
        Self {
            format,
            map,
            calls: CallAssembler::default(),
            states: Vec::new(),
            open: 0,
            settled: 0,
        }
    }

    pub(super) fn has_open(&self) -> bool {
        self.open > 0
    }

    /// Changes a call's state, unless it is already settled.
    fn set(&mut self, slot: usize, state: CallState) {
        let current = &mut self.states[slot];
        if !current.is_settled() {
            self.open = self.open + usize::from(state.is_open()) - usize::from(current.is_open());
            if state.is_settled() {
                self.calls.forget_arguments(slot);
            }
            *current = state;
        }
    }

    /// Records a fragment, and returns its call's slot.
    pub(super) fn note(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.calls.place(fragment);
        if slot == self.states.len() {
            // A new call has begun. If the previous call's arguments parse, mark it complete, so
            // that it isn't held until the reply ends.
            if let Some(earlier) = slot.checked_sub(1)
                && self.states[earlier].is_open()
                && Object::parse(self.calls.get(earlier).arguments())
                    .is_some_and(|all| !all.members.is_empty())
            {
                self.set(earlier, CallState::Whole);
            }
            self.states.push(CallState::Open);
            self.open += 1;
        }
        let name = self.calls.name(slot);
        if fragment.is_special || !(name.is_empty() || self.map.applies_to(name)) {
            self.set(slot, CallState::Untouched);
        }
        // Keep arguments only for calls that may be translated, to save memory.
        if !self.states[slot].is_settled() {
            self.calls.add_arguments(slot, fragment);
        }
        if self.calls.size(slot) > MAX_ARGUMENTS {
            self.set(slot, CallState::Untouched);
        }
        slot
    }

    /// Records the end of the block at `index`. Returns whether that block was a call.
    pub(super) fn close(&mut self, index: u64) -> bool {
        let Some(slot) = self.calls.slot_of(index) else {
            return false;
        };
        if self.states[slot].is_open() {
            let is_last = slot + 1 == self.states.len();
            if is_last && matches!(self.calls.get(slot).arguments(), "" | "{}") {
                self.set(slot, CallState::MaybeCut);
            } else {
                self.set(slot, CallState::Whole);
            }
        }
        true
    }

    /// The reply continued, so a last call marked `MaybeCut` is complete. Returns true if there was
    /// such a call and no call is open now.
    pub(super) fn confirm_last_call(&mut self) -> bool {
        let was_maybe_cut = matches!(self.states.last(), Some(CallState::MaybeCut));
        if was_maybe_cut {
            self.set(self.states.len() - 1, CallState::Whole);
        }
        was_maybe_cut && !self.has_open()
    }

    pub(super) fn skip_last_call(&mut self) {
        if let Some(last) = self.states.len().checked_sub(1) {
            self.set(last, CallState::Untouched);
        }
    }

    pub(super) fn skip_unsettled(&mut self) {
        for slot in self.settled..self.states.len() {
            self.set(slot, CallState::Untouched);
        }
    }

    /// Settles every call so far: translates it, or leaves it unchanged.
    pub(super) fn settle(&mut self) {
        // With a fragment that may belong to either of two calls, neither can be trusted.
        if self.calls.is_ambiguous() {
            self.skip_unsettled();
        }
        for slot in self.settled..self.states.len() {
            if !self.states[slot].is_settled() {
                self.set(slot, self.translated(slot).unwrap_or(CallState::Untouched));
            }
        }
        self.settled = self.states.len();
    }

    fn translated(&self, slot: usize) -> Option<CallState> {
        let call = self.calls.get(slot);
        if !self.map.applies_to(call.name()) {
            return None;
        }
        Some(CallState::Translated {
            call: self.map.map(call.name(), call.arguments())?,
            is_written: false,
        })
    }

    /// An event with its translated calls changed, or `None` if it has none.
    ///
    /// The first piece of a call's arguments gets all of the new ones, and so does each restatement.
    pub(super) fn rewrite(&mut self, event: &HeldEvent) -> Option<Vec<u8>> {
        let is_translated =
            |slot: &usize| matches!(self.states[*slot], CallState::Translated { .. });
        if !event.slots.iter().any(is_translated) {
            return None;
        }
        let mut payload = event.payload()?;
        let parts = self.format.api().read_parts(&payload)?.into_iter();
        let fragments = parts.filter_map(|part| match part {
            Part::Call(fragment) => Some(fragment),
            _ => None,
        });
        let mut splice = Splice::new(&payload.data);
        for (fragment, &slot) in fragments.zip(&event.slots) {
            self.rewrite_fragment(&mut splice, &fragment, slot);
        }
        let data = splice.finish()?;
        // Free the old data before the next copy is made, since it may be large.
        payload.data = String::new();
        Some(payload.with_data(&data))
    }

    fn rewrite_fragment(
        &mut self,
        splice: &mut Splice<'_>,
        fragment: &CallFragment<'_>,
        slot: usize,
    ) {
        let CallState::Translated { call, is_written } = &mut self.states[slot] else {
            return;
        };
        let name = fragment.name().and(fragment.name);
        if let Some(name) = name {
            splice.replace(name.0, quote(&call.name));
        }

        let keys = self.format.keys();
        let own_form = self.calls.quotes_arguments(slot);
        let is_quoted = own_form.unwrap_or(keys.quotes_arguments);
        let carries_arguments = match (fragment.extent, own_form) {
            // If no fragment follows, the arguments must go here: a host that concatenates
            // fragments would otherwise get none.
            (Extent::Opening, _) => !self.calls.has_pieces(slot),
            (Extent::Restated, _) => true,
            // The model wrote no arguments, so insert the new ones next to the name.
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
            splice.insert_after(name.0, format!(",\"{}\":{new}", keys.arguments));
        }
    }
}
