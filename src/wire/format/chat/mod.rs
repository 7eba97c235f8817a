//! The chat completions format.
//!
//! This file reads and writes requests, and `repair` fixes them for DeepSeek. `reply` parses
//! replies, and `joiner` joins the streams of several tries.

mod joiner;
mod repair;
mod reply;

use std::borrow::Cow;

use super::{
    ApiFormat, FormatKeys, ResultLayout, enable_thinking, forces_tool, is_structured, kind_by_role,
    openai_error,
};
use crate::wire::{
    Effort, EffortField, ToolDefinition,
    json::{Object, Raw, quote},
    reply::{CallFragment, Part, Payload, ReplyFailure, StreamJoiner},
    request::{Item, ItemKind, Request, repair::Repairs},
    splice::Splice,
};

pub(super) struct ChatFormat;

const KEYS: FormatKeys = FormatKeys {
    path_endings: &["/chat/completions"],
    items: "messages",
    takes_bare_task: false,
    expected_items: "expected `messages` to list one or more objects, each with a `role`",
    prompt: None,
    instruction_roles: Some(&["system"]),
    joins_task: true,
    result_layout: ResultLayout::MessageForEachResult,
    key_order: &[
        "model",
        "messages",
        "stream",
        "stream_options",
        "thinking",
        "reasoning_effort",
        "tools",
        "max_tokens",
    ],
    limits: &["max_tokens", "max_completion_tokens"],
    silent_stops: Some("stop"),
    stored_history: &[],
    text_parts: &["text"],
    result_part: None,
    result_id: "tool_call_id",
    schema: "parameters",
    arguments: "arguments",
    quotes_arguments: true,
    call_marker: "\"tool_calls\"",
};

impl ApiFormat for ChatFormat {
    fn keys(&self) -> &'static FormatKeys {
        &KEYS
    }

    fn kind_of(&self, _: &Item<'_>, fields: &Object<'_>) -> Option<ItemKind> {
        let kind = kind_by_role(fields)?;
        let has_calls = || fields.get("tool_calls").is_some_and(Raw::has_items);
        if kind == ItemKind::Answer && has_calls() {
            return Some(ItemKind::Call);
        }
        Some(kind)
    }

    fn repair_reads(&self, item: &Item<'_>, fields: &Object<'_>) -> bool {
        repair::may_be_needed(item, fields)
    }

    fn continues_reply(&self, _: &Item<'_>, _: &Item<'_>) -> bool {
        false
    }

    fn calls<'a>(&self, item: &Item<'a>) -> Vec<CallFragment<'a>> {
        let calls = item.fields().items("tool_calls").into_iter();
        calls
            .filter_map(Raw::object)
            .map(|call| {
                let function = call.object("function").unwrap_or_default();
                CallFragment {
                    id: call.get("id"),
                    name: function.get("name"),
                    arguments: function.get("arguments"),
                    ..CallFragment::default()
                }
            })
            .collect()
    }

    fn has_reasoning(&self, item: &Item<'_>) -> bool {
        let names = ["reasoning_content", "reasoning"];
        let fields = item.fields();
        names.iter().any(|name| fields.get(name).is_some())
    }

    fn add_reasoning(&self, splice: &mut Splice<'_>, item: &Item<'_>, reasoning: &str) {
        splice.set(&item.fields(), "reasoning_content", quote(reasoning));
    }

    fn constrains_reply(&self, root: &Object<'_>) -> bool {
        forces_tool(root) || is_structured(root.get("response_format"))
    }

    /// `thinking` outranks the effort.
    fn is_thinking(&self, root: &Object<'_>) -> bool {
        match root.object("thinking") {
            Some(thinking) => !thinking.has_type("disabled"),
            None => !root.has_word("reasoning_effort", "none"),
        }
    }

    fn effort<'a>(&self, root: &Object<'a>, field: EffortField) -> Option<Cow<'a, str>> {
        let in_object = match field {
            EffortField::Object => root
                .object("reasoning")
                .and_then(|object| object.text("effort")),
            EffortField::Flat => None,
        };
        in_object.or_else(|| root.text("reasoning_effort"))
    }

    fn set_effort(
        &self,
        splice: &mut Splice<'_>,
        root: &Object<'_>,
        effort: Effort,
        field: EffortField,
    ) {
        enable_thinking(splice, root);
        // Where the caller wrote the other field too, it must not contradict this one.
        if field == EffortField::Object || root.object("reasoning").is_some() {
            splice.set(root, "reasoning", format!(r#"{{"effort":"{effort}"}}"#));
        }
        if field == EffortField::Flat || root.get("reasoning_effort").is_some() {
            splice.set(root, "reasoning_effort", quote(effort.as_str()));
        }
    }

    fn function_of<'a>(&self, entry: Raw<'a>) -> Option<Object<'a>> {
        let entry = entry.object()?;
        // A tool that the server runs has a type and nothing else.
        Some(entry.object("function").unwrap_or(entry))
    }

    fn write_tool(&self, tool: &ToolDefinition) -> String {
        let members = tool.function_members();
        format!(r#"{{"type":"function","function":{{{members}}}}}"#)
    }

    fn as_readable_message(&self, _: &Item<'_>) -> Option<String> {
        None
    }

    fn repair<'a>(&self, request: &Request<'a>, repairs: &mut Repairs<'a>) {
        repair::repair(request, repairs);
    }

    fn read_parts<'a>(&self, payload: &'a Payload) -> Option<Vec<Part<'a>>> {
        reply::read_parts(payload)
    }

    fn separate_prose(&self, data: &str) -> Option<[String; 2]> {
        reply::separate_prose(data)
    }

    fn keep_alive(&self, latest: &str) -> Option<String> {
        reply::keep_alive(latest)
    }

    fn joiner(&self) -> Box<dyn StreamJoiner> {
        Box::<joiner::ChatJoiner>::default()
    }

    fn error_body(&self, failure: &ReplyFailure) -> String {
        openai_error(failure)
    }
}
