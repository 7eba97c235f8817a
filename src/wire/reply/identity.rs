//! A reply's id, model and host.

use crate::wire::json::Object;

/// A reply's id and model, and the host that a router chose. Each is empty until a chunk gives it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReplyIdentity {
    pub(crate) id: String,
    pub(crate) model: String,
    pub(crate) host: String,
}

impl ReplyIdentity {
    pub(super) fn update(&mut self, event: &str) {
        let reply = reply_in(event);
        for (known, key) in [
            (&mut self.id, "id"),
            (&mut self.model, "model"),
            (&mut self.host, "provider"),
        ] {
            if known.is_empty() {
                *known = reply.text(key).unwrap_or_default().into();
            }
        }
    }
}

/// The object with the reply's own fields. Messages and Responses nest it inside the event.
pub(super) fn reply_in(event: &str) -> Object<'_> {
    let event = Object::parse(event).unwrap_or_default();
    let wrapped = event.object("message").or_else(|| event.object("response"));
    wrapped.unwrap_or(event)
}
