//! Where DeepSeek's chat completions differ from OpenAI's.

use crate::wire::{
    json::{Object, Raw, quote},
    request::{Message, Request, Role, join_text_parts},
    splice::Splice,
};

/// The body that DeepSeek accepts, or `None` if this one already fits.
pub(super) fn to_deepseek(request: &Request<'_>) -> Option<String> {
    let mut splice = Splice::new(request.source);
    // DeepSeek ignores the newer name without a word, and the limit would be lost.
    rename(
        &mut splice,
        &request.root,
        "max_completion_tokens",
        "max_tokens",
    );
    let is_thinking = request.is_thinking();
    for message in &request.messages {
        match message.role {
            Role::System if message.fields.text("role").as_deref() == Some("developer") => {
                splice.set(&message.fields, "role", r#""system""#);
            }
            Role::Assistant => fit_assistant(&mut splice, message, is_thinking),
            _ => {}
        }
    }
    splice.finish()
}

fn fit_assistant<'a>(splice: &mut Splice<'a>, message: &Message<'a>, is_thinking: bool) {
    let fields = &message.fields;
    if message.content().and_then(Raw::escaped).is_none() {
        let joined = message.content().and_then(join_text_parts);
        splice.set(
            fields,
            "content",
            joined.unwrap_or_else(|| quote(&message.text())),
        );
    }
    // OpenCode Go refuses `reasoning`, and DeepSeek refuses both names together.
    rename(splice, fields, "reasoning", "reasoning_content");
    if is_thinking && !has_reasoning(message) {
        splice.set(fields, "reasoning_content", r#""""#);
    }
}

pub(crate) fn has_reasoning(message: &Message<'_>) -> bool {
    let names = ["reasoning_content", "reasoning"];
    names.iter().any(|name| message.fields.get(name).is_some())
}

/// Moves a value to the name that the provider reads. A value already there wins.
fn rename<'a>(splice: &mut Splice<'a>, object: &Object<'a>, from: &str, to: &str) {
    let Some(old) = object.member(from) else {
        return;
    };
    match object.member(to) {
        None if !old.value.is_null() => splice.replace(old.key.0, format!("\"{to}\"")),
        existing => {
            if existing.is_some_and(|new| new.value.is_null()) && !old.value.is_null() {
                splice.set(object, to, old.value.0);
            }
            splice.remove(object, from);
        }
    }
}
