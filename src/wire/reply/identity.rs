//! Who made a reply.

use crate::wire::json::Object;

/// A chat completion's id and model. Each is empty until a chunk gives it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReplyIdentity {
    pub(crate) id: String,
    pub(crate) model: String,
}

impl ReplyIdentity {
    pub(super) fn update(&mut self, chunk: &str) {
        let chunk = Object::parse(chunk).unwrap_or_default();
        for (known, key) in [(&mut self.id, "id"), (&mut self.model, "model")] {
            if known.is_empty() {
                *known = chunk.text(key).unwrap_or_default().into();
            }
        }
    }
}
