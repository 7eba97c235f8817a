//! Puts tool calls together from their fragments.

use std::collections::HashMap;

use super::{CallFragment, Extent};
use crate::wire::{ToolCall, json::Raw};

/// A reply's calls so far. A call's *slot* is its position, in the order that the calls opened.
#[derive(Debug, Default)]
pub(crate) struct CallAssembler {
    partials: Vec<PartialCall>,
    by_index: HashMap<u64, usize>,
    by_id: HashMap<String, usize>,
    is_ambiguous: bool,
}

#[derive(Debug, Default)]
struct PartialCall {
    id: String,
    name: String,
    /// Still escaped, since a fragment may end inside a surrogate pair.
    escaped_arguments: String,
    /// Set where the arguments came as an object and not as text.
    whole_arguments: Option<String>,
    /// The size of the arguments as the model wrote them, without the wire's escapes.
    size: usize,
    has_text_arguments: bool,
    has_pieces: bool,
    /// Whether the latest piece of the arguments ended in `}`.
    looks_whole: bool,
}

impl CallAssembler {
    /// Adds a fragment, and returns its call's slot.
    pub(crate) fn add(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.place(fragment);
        self.add_arguments(slot, fragment);
        slot
    }

    /// Finds or opens the fragment's call, records its id and name, and returns its slot. It leaves
    /// the arguments to `add_arguments`.
    pub(crate) fn place(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.find(fragment).unwrap_or_else(|| {
            self.partials.push(PartialCall::default());
            self.partials.len() - 1
        });
        let partial = &mut self.partials[slot];
        if let Some(index) = fragment.index {
            self.by_index.insert(index, slot);
        }
        if let Some(id) = fragment.id().filter(|_| partial.id.is_empty()) {
            partial.id = id.into();
            self.by_id.insert(partial.id.clone(), slot);
        }
        if let Some(name) = fragment.name().filter(|_| partial.name.is_empty()) {
            partial.name = name.into();
        }
        if let Some(text) = arguments_text(fragment).filter(|text| !text.is_empty()) {
            partial.looks_whole = text.ends_with('}');
        }
        slot
    }

    pub(super) fn add_arguments(&mut self, slot: usize, fragment: &CallFragment<'_>) {
        let partial = &mut self.partials[slot];
        let Some(arguments) = fragment.arguments.filter(|raw| !raw.is_null()) else {
            return;
        };
        match fragment.extent {
            Extent::Opening => return,
            Extent::Restated if arguments.0 != "\"\"" => {
                partial.escaped_arguments.clear();
                partial.size = 0;
            }
            Extent::Restated => {}
            Extent::Piece => partial.has_pieces = true,
        }
        partial.size += arguments
            .text()
            .map_or(arguments.0.len(), |text| text.len());
        partial.has_text_arguments |= arguments.escaped().is_some();
        match arguments.escaped() {
            Some(escaped) => partial.escaped_arguments.push_str(escaped),
            None => partial.whole_arguments = Some(arguments.0.to_owned()),
        }
    }

    fn find(&mut self, fragment: &CallFragment<'_>) -> Option<usize> {
        if fragment.extent == Extent::Restated {
            return self.find_restated(fragment);
        }
        if let Some(index) = fragment.index {
            return self
                .slot_of(index)
                .filter(|&slot| !self.starts_over(slot, fragment));
        }
        let last = self.partials.len().checked_sub(1)?;
        if let Some(&known) = fragment.id().and_then(|id| self.by_id.get(id.as_ref())) {
            return Some(known);
        }
        let has_other_id = fragment.id().is_some() && !self.partials[last].id.is_empty();
        if (fragment.name().is_some() && has_other_id) || self.starts_over(last, fragment) {
            return None;
        }
        let is_earlier_open = last
            .checked_sub(1)
            .is_some_and(|earlier| !self.partials[earlier].looks_whole);
        self.is_ambiguous |= is_earlier_open;
        Some(last)
    }

    /// Matches by id before index: a final summary may omit streamed items, which shifts the
    /// indexes.
    fn find_restated(&self, fragment: &CallFragment<'_>) -> Option<usize> {
        let placed = match fragment.index {
            Some(index) => self.slot_of(index),
            None => self.partials.len().checked_sub(1),
        };
        let Some(id) = fragment.id() else {
            return placed;
        };
        let agrees = |slot: &usize| [id.as_ref(), ""].contains(&self.partials[*slot].id.as_str());
        let by_id = self.by_id.get(id.as_ref()).copied();
        placed.filter(agrees).or(by_id)
    }

    /// Whether a fragment starts a new call although it points at `slot`: it names a tool and opens
    /// new arguments, and that call's arguments are already complete.
    fn starts_over(&self, slot: usize, fragment: &CallFragment<'_>) -> bool {
        let partial = &self.partials[slot];
        partial.looks_whole
            && fragment.name().is_some()
            && fragment.id().is_none_or(|id| id != partial.id)
            && arguments_text(fragment).is_some_and(|text| text.starts_with('{'))
    }

    /// Whether a fragment with no index came while several calls were open.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.is_ambiguous
    }

    pub(super) fn slot_of(&self, index: u64) -> Option<usize> {
        self.by_index.get(&index).copied()
    }

    pub(super) fn size(&self, slot: usize) -> usize {
        self.partials[slot].size
    }

    /// Frees a call's arguments, but remembers whether they came as text or as an object.
    pub(super) fn forget_arguments(&mut self, slot: usize) {
        let partial = &mut self.partials[slot];
        partial.escaped_arguments = String::new();
        if let Some(whole) = &mut partial.whole_arguments {
            *whole = String::new();
        }
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn id(&self, slot: usize) -> &str {
        &self.partials[slot].id
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn escaped_arguments(&self, slot: usize) -> &str {
        &self.partials[slot].escaped_arguments
    }

    pub(crate) fn name(&self, slot: usize) -> &str {
        &self.partials[slot].name
    }

    /// Whether a call's arguments came as text or as an object. `None` if none came.
    pub(super) fn quotes_arguments(&self, slot: usize) -> Option<bool> {
        let partial = &self.partials[slot];
        (partial.has_text_arguments || partial.whole_arguments.is_some())
            .then_some(partial.has_text_arguments)
    }

    /// Whether any of a call's arguments came as a piece, and not only in a restatement.
    pub(super) fn has_pieces(&self, slot: usize) -> bool {
        self.partials[slot].has_pieces
    }

    pub(super) fn get(&self, slot: usize) -> ToolCall {
        let partial = &self.partials[slot];
        let arguments = match &partial.whole_arguments {
            Some(whole) if partial.escaped_arguments.is_empty() => whole.clone(),
            _ => {
                let quoted = format!("\"{}\"", partial.escaped_arguments);
                Raw(&quoted).text().unwrap_or_default().into()
            }
        };
        ToolCall::new(&partial.id, &partial.name, arguments)
    }

    /// The calls that have a name, in the order that they opened.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn named(&self) -> impl Iterator<Item = ToolCall> {
        self.all().filter(|call| !call.name.is_empty())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = ToolCall> {
        (0..self.partials.len()).map(|slot| self.get(slot))
    }
}

fn arguments_text<'a>(fragment: &CallFragment<'a>) -> Option<&'a str> {
    fragment
        .arguments
        .filter(|raw| !raw.is_null())
        .map(|raw| raw.escaped().unwrap_or(raw.0).trim())
}
