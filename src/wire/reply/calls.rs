//! Puts tool calls together from their fragments.

use std::collections::HashMap;

use super::{CallFragment, Extent};
use crate::wire::{ToolCall, json::Raw};

#[derive(Debug, Default)]
pub(crate) struct Calls {
    drafts: Vec<Draft>,
    by_index: HashMap<u64, usize>,
    by_id: HashMap<String, usize>,
    is_ambiguous: bool,
}

#[derive(Debug, Default)]
struct Draft {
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
    looks_whole: bool,
}

impl Calls {
    /// Adds a fragment, and says which call it belongs to.
    pub(crate) fn add(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.place(fragment);
        self.add_arguments(slot, fragment);
        slot
    }

    /// Says which call a fragment belongs to, and keeps all of it but its arguments.
    pub(crate) fn place(&mut self, fragment: &CallFragment<'_>) -> usize {
        let slot = self.find(fragment).unwrap_or_else(|| {
            self.drafts.push(Draft::default());
            self.drafts.len() - 1
        });
        let draft = &mut self.drafts[slot];
        if let Some(index) = fragment.index {
            self.by_index.insert(index, slot);
        }
        if let Some(id) = fragment.id().filter(|_| draft.id.is_empty()) {
            draft.id = id.into();
            self.by_id.insert(draft.id.clone(), slot);
        }
        if let Some(name) = fragment.name().filter(|_| draft.name.is_empty()) {
            draft.name = name.into();
        }
        if let Some(text) = arguments_text(fragment).filter(|text| !text.is_empty()) {
            draft.looks_whole = text.ends_with('}');
        }
        slot
    }

    pub(super) fn add_arguments(&mut self, slot: usize, fragment: &CallFragment<'_>) {
        let draft = &mut self.drafts[slot];
        let Some(arguments) = fragment.arguments.filter(|raw| !raw.is_null()) else {
            return;
        };
        match fragment.extent {
            Extent::Opening => return,
            Extent::Restated if arguments.0 != "\"\"" => {
                draft.escaped_arguments.clear();
                draft.size = 0;
            }
            Extent::Restated => {}
            Extent::Piece => draft.has_pieces = true,
        }
        draft.size += arguments
            .text()
            .map_or(arguments.0.len(), |text| text.len());
        draft.has_text_arguments |= arguments.escaped().is_some();
        match arguments.escaped() {
            Some(escaped) => draft.escaped_arguments.push_str(escaped),
            None => draft.whole_arguments = Some(arguments.0.to_owned()),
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
        let last = self.drafts.len().checked_sub(1)?;
        if let Some(&known) = fragment.id().and_then(|id| self.by_id.get(id.as_ref())) {
            return Some(known);
        }
        let has_other_id = fragment.id().is_some() && !self.drafts[last].id.is_empty();
        if (fragment.name().is_some() && has_other_id) || self.starts_over(last, fragment) {
            return None;
        }
        let is_earlier_open = last
            .checked_sub(1)
            .is_some_and(|earlier| !self.drafts[earlier].looks_whole);
        self.is_ambiguous |= is_earlier_open;
        Some(last)
    }

    /// The id counts for more than the index, as a summary may leave out items that were streamed.
    fn find_restated(&self, fragment: &CallFragment<'_>) -> Option<usize> {
        let placed = match fragment.index {
            Some(index) => self.slot_of(index),
            None => self.drafts.len().checked_sub(1),
        };
        let Some(id) = fragment.id() else {
            return placed;
        };
        let agrees = |slot: &usize| [id.as_ref(), ""].contains(&self.drafts[*slot].id.as_str());
        let by_id = self.by_id.get(id.as_ref()).copied();
        placed.filter(agrees).or(by_id)
    }

    /// Whether a fragment names a tool and opens new arguments, where a call's have already closed.
    fn starts_over(&self, slot: usize, fragment: &CallFragment<'_>) -> bool {
        let draft = &self.drafts[slot];
        draft.looks_whole
            && fragment.name().is_some()
            && fragment.id().is_none_or(|id| id != draft.id)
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
        self.drafts[slot].size
    }

    /// Frees a call's arguments, and keeps what is known of their form.
    pub(super) fn forget_arguments(&mut self, slot: usize) {
        let draft = &mut self.drafts[slot];
        draft.escaped_arguments = String::new();
        if let Some(whole) = &mut draft.whole_arguments {
            *whole = String::new();
        }
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn id(&self, slot: usize) -> &str {
        &self.drafts[slot].id
    }

    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn escaped_arguments(&self, slot: usize) -> &str {
        &self.drafts[slot].escaped_arguments
    }

    pub(crate) fn name(&self, slot: usize) -> &str {
        &self.drafts[slot].name
    }

    /// Whether a call's arguments came as text or as an object. `None` if none came.
    pub(super) fn quotes_arguments(&self, slot: usize) -> Option<bool> {
        let draft = &self.drafts[slot];
        (draft.has_text_arguments || draft.whole_arguments.is_some())
            .then_some(draft.has_text_arguments)
    }

    /// Whether any of a call's arguments came as a piece, and not only in a restatement.
    pub(super) fn has_pieces(&self, slot: usize) -> bool {
        self.drafts[slot].has_pieces
    }

    pub(super) fn get(&self, slot: usize) -> ToolCall {
        let draft = &self.drafts[slot];
        let arguments = match &draft.whole_arguments {
            Some(whole) if draft.escaped_arguments.is_empty() => whole.clone(),
            _ => {
                let quoted = format!("\"{}\"", draft.escaped_arguments);
                Raw(&quoted).text().unwrap_or_default().into()
            }
        };
        ToolCall::new(&draft.id, &draft.name, arguments)
    }

    /// The calls that have a name, in the order that they opened.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn named(&self) -> impl Iterator<Item = ToolCall> {
        self.all().filter(|call| !call.name.is_empty())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = ToolCall> {
        (0..self.drafts.len()).map(|slot| self.get(slot))
    }
}

fn arguments_text<'a>(fragment: &CallFragment<'a>) -> Option<&'a str> {
    fragment
        .arguments
        .filter(|raw| !raw.is_null())
        .map(|raw| raw.escaped().unwrap_or(raw.0).trim())
}
