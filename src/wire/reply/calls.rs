//! Puts tool calls together from their fragments.

use std::collections::HashMap;

use super::CallFragment;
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
}

impl Calls {
    /// Adds a fragment, and says which call it belongs to.
    pub(crate) fn add(&mut self, fragment: &CallFragment<'_>) -> usize {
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
        self.add_arguments(slot, fragment.arguments);
        slot
    }

    pub(super) fn add_arguments(&mut self, slot: usize, arguments: Option<Raw<'_>>) {
        let draft = &mut self.drafts[slot];
        if let Some(arguments) = arguments {
            match arguments.escaped() {
                Some(escaped) => draft.escaped_arguments.push_str(escaped),
                None => draft.whole_arguments = Some(arguments.0.to_owned()),
            }
        }
    }

    fn find(&mut self, fragment: &CallFragment<'_>) -> Option<usize> {
        if let Some(index) = fragment.index {
            return self.slot_of(index);
        }
        let last = self.drafts.len().checked_sub(1)?;
        if let Some(id) = fragment.id() {
            let known = self.by_id.get(id.as_ref()).copied();
            let opens_call = fragment.name().is_some() && !self.drafts[last].id.is_empty();
            if known.is_some() || opens_call {
                return known;
            }
        }
        // Calls with no index come one after another, so only the last is open.
        self.is_ambiguous |= self.by_index.len() > 1;
        Some(last)
    }

    /// Whether a fragment with no index came while several calls were open.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.is_ambiguous
    }

    pub(super) fn len(&self) -> usize {
        self.drafts.len()
    }

    pub(super) fn slot_of(&self, index: u64) -> Option<usize> {
        self.by_index.get(&index).copied()
    }

    pub(super) fn name(&self, slot: usize) -> &str {
        &self.drafts[slot].name
    }

    pub(super) fn has_text_arguments(&self, slot: usize) -> bool {
        !self.drafts[slot].escaped_arguments.is_empty()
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
    pub(crate) fn named(&self) -> impl Iterator<Item = ToolCall> {
        let calls = (0..self.drafts.len()).map(|slot| self.get(slot));
        calls.filter(|call| !call.name.is_empty())
    }
}
