//! Where DeepSeek's chat completions differ from OpenAI's.

use std::{borrow::Cow, collections::BTreeMap};

use crate::wire::{
    json::{Object, Raw, quote},
    request::{Message, Request, Role, join_text_parts},
    splice::Splice,
};

/// What the provider layer changed, by name and with how often. It rides on the request's extensions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted(pub(crate) BTreeMap<&'static str, usize>);

impl Fitted {
    pub(super) fn note(&mut self, name: &'static str) {
        *self.0.entry(name).or_default() += 1;
    }
}

/// The body that DeepSeek accepts, or `None` if this one already fits.
pub(super) fn to_deepseek(request: &Request<'_>, fitted: &mut Fitted) -> Option<String> {
    let mut fitter = Fitter {
        splice: Splice::new(request.source),
        fitted,
    };
    // DeepSeek ignores the newer name without a word, and the limit would be lost.
    fitter.rename(&request.root, "max_completion_tokens", "max_tokens");
    let is_thinking = request.is_thinking();
    for message in &request.messages {
        match message.role {
            Role::System if message.fields.text("role").as_deref() != Some("system") => {
                fitter.set(&message.fields, "role", r#""system""#);
            }
            Role::Assistant => fitter.fit_assistant(message, is_thinking),
            _ => {}
        }
    }
    fitter.splice.finish()
}

pub(crate) fn has_reasoning(message: &Message<'_>) -> bool {
    let names = ["reasoning_content", "reasoning"];
    names.iter().any(|name| message.fields.get(name).is_some())
}

struct Fitter<'a, 'f> {
    splice: Splice<'a>,
    fitted: &'f mut Fitted,
}

impl<'a> Fitter<'a, '_> {
    fn fit_assistant(&mut self, message: &Message<'a>, is_thinking: bool) {
        let fields = &message.fields;
        if message.content().and_then(Raw::escaped).is_none() {
            let joined = message.content().and_then(join_text_parts);
            self.set(
                fields,
                "content",
                joined.unwrap_or_else(|| quote(&message.text())),
            );
        }
        // OpenCode Go refuses `reasoning`, and DeepSeek refuses both names together.
        self.rename(fields, "reasoning", "reasoning_content");
        if is_thinking && !has_reasoning(message) {
            self.set(fields, "reasoning_content", r#""""#);
        }
    }

    fn set(&mut self, object: &Object<'a>, name: &'static str, value: impl Into<Cow<'a, str>>) {
        self.splice.set(object, name, value);
        self.fitted.note(name);
    }

    /// Moves a value to the name that the provider reads. A value already there wins.
    fn rename(&mut self, object: &Object<'a>, from: &'static str, to: &str) {
        let Some(old) = object.member(from) else {
            return;
        };
        self.fitted.note(from);
        match object.member(to) {
            None if !old.value.is_null() => self.splice.replace(old.key.0, quote(to)),
            existing => {
                if existing.is_some_and(|new| new.value.is_null()) {
                    self.splice.set(object, to, old.value.0);
                }
                self.splice.remove(object, from);
            }
        }
    }
}
