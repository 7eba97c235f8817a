//! What tools returned, apart from what the user or the host said.

use std::borrow::Cow;

use super::{Item, Kind, Request};

impl<'a> Request<'a> {
    /// The texts of an item that are in the user's voice. A result may have some beside it.
    pub(crate) fn user_texts(&self, item: &Item<'a>) -> Vec<Cow<'a, str>> {
        let has_results_apart =
            item.kind == Kind::Result && self.format.words().result_part.is_some();
        if item.kind == Kind::UserText || has_results_apart {
            return item.texts();
        }
        Vec::new()
    }

    /// Each result that an item holds: its call's id, and the result as JSON.
    pub(crate) fn results(&self, item: &Item<'a>) -> Vec<(Cow<'a, str>, &'a str)> {
        let words = self.format.words();
        if item.kind != Kind::Result {
            return Vec::new();
        }
        let Some(kind) = words.result_part else {
            let id = item.fields().text(words.result_id);
            return Vec::from_iter(id.map(|id| (id, item.source)));
        };
        let parts = item.parts.iter().filter(|part| part.fields.has_type(kind));
        parts
            .filter_map(|part| Some((part.fields.text(words.result_id)?, part.source)))
            .collect()
    }
}
