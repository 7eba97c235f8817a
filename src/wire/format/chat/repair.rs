//! Where DeepSeek's chat completions differ from OpenAI's.

use super::{Chat, Shape, WORDS};
use crate::wire::{
    json::{Object, Raw, quote},
    request::{Item, Kind, Request, repair::Repairs},
};

pub(super) fn repair<'a>(request: &Request<'a>, repairs: &mut Repairs<'a>) {
    rename_limit(&request.root, repairs);
    let is_thinking = request.is_thinking();
    for item in request.items.iter().filter(|item| item.kind.is_models()) {
        if let Some(fields) = &item.kept_fields {
            repair_assistant(item, fields, is_thinking, repairs);
        }
    }
}

/// True of every instruction, and of an assistant's message unless it is as DeepSeek writes one.
pub(super) fn may_be_needed(item: &Item<'_>, fields: &Object<'_>) -> bool {
    if !item.kind.is_models() {
        return item.kind == Kind::Instruction;
    }
    item.content.and_then(Raw::escaped).is_none()
        || fields.member("reasoning").is_some()
        || (item.kind == Kind::Answer && fields.get("tool_calls").is_some())
        || fields.get("reasoning_content").is_none()
}

/// DeepSeek ignores the newer name without a word, and the limit would be lost.
fn rename_limit<'a>(root: &Object<'a>, repairs: &mut Repairs<'a>) {
    const OLD: &str = "max_tokens";
    const NEW: &str = "max_completion_tokens";
    let last_ordered = WORDS
        .key_order
        .iter()
        .rev()
        .find_map(|key| root.member(key));
    if repairs.circumstances.keeps_key_order
        && root.member(OLD).is_none()
        && let Some((limit, last_ordered)) = root.get(NEW).zip(last_ordered)
    {
        let splice = repairs.make(NEW);
        splice.insert_after(last_ordered.value.0, format!(",\"{OLD}\":{}", limit.0));
        splice.remove(root, &[NEW]);
    } else if let Some(unwanted) = rename(root, NEW, OLD, repairs) {
        repairs.splice.remove(root, &[unwanted]);
    }
}

/// It sees only the messages that `may_be_needed` picks, so a new repair needs its test there too.
fn repair_assistant<'a>(
    item: &Item<'a>,
    fields: &Object<'a>,
    is_thinking: bool,
    repairs: &mut Repairs<'a>,
) {
    if item.content.and_then(Raw::escaped).is_none() {
        let text = item.joined_text().unwrap_or_else(|| quote(&item.text()));
        repairs.make("content").set(fields, "content", text);
    }
    // OpenCode Go refuses `reasoning`, and DeepSeek refuses both names together.
    let mut unwanted = Vec::from_iter(rename(fields, "reasoning", "reasoning_content", repairs));
    if item.kind == Kind::Answer && fields.get("tool_calls").is_some_and(Raw::is_list) {
        repairs.make("tool_calls");
        unwanted.push("tool_calls");
    }
    repairs.splice.remove(fields, &unwanted);
    if is_thinking && !Chat.has_reasoning(item) {
        Chat.add_reasoning(repairs.make("reasoning_content"), item, "");
    }
}

/// Moves a value to the name that the provider reads; a value already there wins. It gives the old
/// name where that member is left over.
fn rename<'a>(
    object: &Object<'a>,
    from: &'static str,
    to: &str,
    repairs: &mut Repairs<'a>,
) -> Option<&'static str> {
    let old = object.member(from)?;
    let splice = repairs.make(from);
    if !old.value.is_null() {
        match object.member(to) {
            None => {
                splice.replace(old.key.0, quote(to));
                return None;
            }
            Some(new) if new.value.is_null() => splice.replace(new.value.0, old.value.0),
            Some(_) => {}
        }
    }
    Some(from)
}
