//! Where DeepSeek's chat completions differ from OpenAI's.

use super::{ApiFormat, ChatFormat, KEYS};
use crate::wire::{
    json::{Object, Raw, quote},
    request::{Item, ItemKind, Request, repair::Repairs},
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

/// Whether a message may need a repair: every instruction, and any assistant message that is not
/// exactly in the form that DeepSeek writes.
pub(super) fn may_be_needed(item: &Item<'_>, fields: &Object<'_>) -> bool {
    if !item.kind.is_models() {
        return item.kind == ItemKind::Instruction;
    }
    item.content.and_then(Raw::escaped).is_none()
        || fields.member("reasoning").is_some()
        || (item.kind == ItemKind::Answer && fields.get("tool_calls").is_some())
        || fields.get("reasoning_content").is_none()
}

/// Renames `max_completion_tokens` to `max_tokens`, since DeepSeek silently ignores the newer name.
fn rename_limit<'a>(root: &Object<'a>, repairs: &mut Repairs<'a>) {
    const OLD: &str = "max_tokens";
    const NEW: &str = "max_completion_tokens";
    let last_ordered = KEYS.key_order.iter().rev().find_map(|key| root.member(key));
    if repairs.context.keeps_key_order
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
    if item.kind == ItemKind::Answer && fields.get("tool_calls").is_some_and(Raw::is_list) {
        repairs.make("tool_calls");
        unwanted.push("tool_calls");
    }
    repairs.splice.remove(fields, &unwanted);
    if is_thinking && !ChatFormat.has_reasoning(item) {
        ChatFormat.add_reasoning(repairs.make("reasoning_content"), item, "");
    }
}

/// Renames a key to the one that the provider reads. If both exist, `to` wins unless it is null.
/// Returns `from` if the caller must still remove that member.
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
