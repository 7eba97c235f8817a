//! What tools returned, apart from what the user or the host said.

use std::{borrow::Cow, collections::HashSet};

use super::{Item, ItemKind, Request};

impl<'a> Request<'a> {
    /// The texts of an item that are in the user's voice. A result may have some beside it.
    pub(crate) fn user_texts(&self, item: &Item<'a>) -> Vec<Cow<'a, str>> {
        let has_results_apart =
            item.kind == ItemKind::Result && self.format.keys().result_part.is_some();
        if item.kind == ItemKind::UserText || has_results_apart {
            return item.texts();
        }
        Vec::new()
    }

    /// The ids of the history's calls to the tools whose names pass `test`.
    pub(crate) fn ids_of_calls(&self, test: impl Fn(&str) -> bool) -> HashSet<Cow<'a, str>> {
        let items = self
            .history()
            .iter()
            .filter(|item| item.kind == ItemKind::Call);
        let calls = items.flat_map(|item| self.format.api().calls(item));
        let wanted = calls.filter(|call| call.name().is_some_and(|name| test(&name)));
        wanted.filter_map(|call| call.id()).collect()
    }

    /// Each result that an item holds: its call's id, and the result as JSON.
    pub(crate) fn results(&self, item: &Item<'a>) -> Vec<(Cow<'a, str>, &'a str)> {
        let keys = self.format.keys();
        if item.kind != ItemKind::Result {
            return Vec::new();
        }
        let Some(kind) = keys.result_part else {
            let id = item.fields().text(keys.result_id);
            return Vec::from_iter(id.map(|id| (id, item.source)));
        };
        let parts = item.parts.iter().filter(|part| part.fields.has_type(kind));
        parts
            .filter_map(|part| Some((part.fields.text(keys.result_id)?, part.source)))
            .collect()
    }
}
