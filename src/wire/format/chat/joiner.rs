//! Joins chat completion streams. Chunks only add to what came before, so nothing needs closing.

use std::borrow::Cow;

use crate::wire::{
    format::openai_error,
    json::{Object, Raw},
    reply::{Payload, ReplyFailure, StreamJoiner},
    splice::Splice,
};

#[derive(Debug, Default)]
pub(super) struct ChatJoiner {
    /// The id of the caller's first chunk, as JSON.
    id: Option<String>,
    has_role: bool,
    is_joined: bool,
}

impl StreamJoiner for ChatJoiner {
    /// Keeps the first chunk's id and drops repeated roles: some clients reject another id, and
    /// some concatenate the roles.
    fn deliver<'a>(&mut self, payload: &'a Payload) -> Option<Cow<'a, str>> {
        if !self.is_joined && self.id.is_some() && self.has_role {
            return Some(payload.data.as_str().into());
        }
        let chunk = Object::parse(&payload.data).unwrap_or_default();
        let mut splice = Splice::new(&payload.data);
        if let Some(id) = chunk.get("id").filter(|id| id.0 != "\"\"") {
            splice.replace(id.0, self.id.get_or_insert_with(|| id.0.into()).clone());
        }
        let choices = chunk.items("choices").into_iter().filter_map(Raw::object);
        for delta in choices.filter_map(|choice| choice.object("delta")) {
            if delta.get("role").is_some() && std::mem::replace(&mut self.has_role, true) {
                splice.remove(&delta, &["role"]);
            }
        }
        Some(splice.into_text())
    }

    fn close(&mut self) -> String {
        self.is_joined = true;
        String::new()
    }

    fn fail(&mut self, failure: &ReplyFailure) -> String {
        format!("data: {}\n\n", openai_error(failure))
    }
}
