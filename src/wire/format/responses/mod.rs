//! The Responses format.
//!
//! This file reads and writes requests, and `repair` fixes them for DeepSeek. `reply` parses
//! replies. `joiner` joins the streams of several tries, and uses `open_item` to close a discarded
//! try's items.

mod joiner;
mod open_item;
mod repair;
mod reply;

use std::borrow::Cow;

use super::{
    ApiFormat, FormatKeys, ResultLayout, forces_tool, is_structured, kind_by_role, openai_error,
    set_effort_in,
};
use crate::wire::{
    Effort, EffortField, ToolDefinition,
    json::{Object, Raw, quote},
    reply::{CallFragment, Extent, Part, Payload, ReplyFailure, StreamJoiner},
    request::{Item, ItemKind, Request, repair::Repairs},
    splice::Splice,
};

pub(super) struct ResponsesFormat;

const KEYS: FormatKeys = FormatKeys {
    path_endings: &["/responses"],
    items: "input",
    takes_bare_task: true,
    expected_items: "expected `input` to be a string, or to list one or more objects, \
                     each with a `type` or a `role`",
    prompt: Some("instructions"),
    instruction_roles: Some(&["system", "developer"]),
    joins_task: true,
    result_layout: ResultLayout::Items,
    key_order: &[
        "model",
        "instructions",
        "input",
        "stream",
        "reasoning",
        "tools",
        "max_output_tokens",
    ],
    limits: &["max_output_tokens"],
    silent_stops: Some("stop"),
    stored_history: &["previous_response_id", "conversation"],
    text_parts: &["input_text", "output_text"],
    result_part: None,
    result_id: "call_id",
    schema: "parameters",
    arguments: "arguments",
    quotes_arguments: true,
    call_marker: "function_call",
};

impl ApiFormat for ResponsesFormat {
    fn keys(&self) -> &'static FormatKeys {
        &KEYS
    }

    fn kind_of(&self, _: &Item<'_>, fields: &Object<'_>) -> Option<ItemKind> {
        Some(match fields.text("type").as_deref() {
            None | Some("message") => kind_by_role(fields)?,
            Some("function_call" | "custom_tool_call") => ItemKind::Call,
            Some("function_call_output" | "custom_tool_call_output") => ItemKind::Result,
            Some("reasoning") => ItemKind::Aside,
            // A call that the server ran itself, such as a web search.
            Some(other) if other.ends_with("_call") => ItemKind::Aside,
            Some(_) => ItemKind::Other,
        })
    }

    fn repair_reads(&self, item: &Item<'_>, _: &Object<'_>) -> bool {
        matches!(item.kind, ItemKind::Instruction | ItemKind::Call)
    }

    /// Reasoning after a message or a call opens the next reply.
    fn continues_reply(&self, earlier: &Item<'_>, item: &Item<'_>) -> bool {
        earlier.kind == ItemKind::Aside || !self.has_reasoning(item)
    }

    fn calls<'a>(&self, item: &Item<'a>) -> Vec<CallFragment<'a>> {
        Vec::from_iter(reply::read_call(&item.fields(), None, Extent::Piece))
    }

    /// DeepSeek reads neither a summary nor encrypted reasoning.
    fn has_reasoning(&self, item: &Item<'_>) -> bool {
        let has_text = |part: &Object<'_>| part.get("text").is_some_and(|text| text.0 != "\"\"");
        item.parts_of_type("reasoning_text").any(has_text)
    }

    fn add_reasoning(&self, splice: &mut Splice<'_>, item: &Item<'_>, reasoning: &str) {
        // An empty item would count as none.
        if !reasoning.is_empty() {
            let part = format!(r#"{{"type":"reasoning_text","text":{}}}"#, quote(reasoning));
            let added = format!(r#"{{"type":"reasoning","summary":[],"content":[{part}]}},"#);
            splice.insert_before(item.source, added);
        }
    }

    fn constrains_reply(&self, root: &Object<'_>) -> bool {
        let text = root.object("text").unwrap_or_default();
        forces_tool(root) || is_structured(text.get("format"))
    }

    fn is_thinking(&self, root: &Object<'_>) -> bool {
        let reasoning = root.object("reasoning").unwrap_or_default();
        !reasoning.has_word("effort", "none")
    }

    fn effort<'a>(&self, root: &Object<'a>, _: EffortField) -> Option<Cow<'a, str>> {
        root.object("reasoning")?.text("effort")
    }

    fn set_effort(
        &self,
        splice: &mut Splice<'_>,
        root: &Object<'_>,
        effort: Effort,
        _: EffortField,
    ) {
        set_effort_in(splice, root, "reasoning", effort);
    }

    fn function_of<'a>(&self, entry: Raw<'a>) -> Option<Object<'a>> {
        entry.object()
    }

    fn write_tool(&self, tool: &ToolDefinition) -> String {
        format!(r#"{{"type":"function",{}}}"#, tool.function_members())
    }

    fn as_readable_message(&self, item: &Item<'_>) -> Option<String> {
        repair::as_readable_message(item)
    }

    fn repair<'a>(&self, request: &Request<'a>, repairs: &mut Repairs<'a>) {
        repair::repair(request, repairs);
    }

    fn read_parts<'a>(&self, payload: &'a Payload) -> Option<Vec<Part<'a>>> {
        reply::read_parts(payload)
    }

    /// Only the final event has both prose and calls, and nothing is held after it.
    fn separate_prose(&self, _: &str) -> Option<[String; 2]> {
        None
    }

    fn keep_alive(&self, latest: &str) -> Option<String> {
        reply::keep_alive(latest)
    }

    fn joiner(&self) -> Box<dyn StreamJoiner> {
        Box::<joiner::ResponsesJoiner>::default()
    }

    fn error_body(&self, failure: &ReplyFailure) -> String {
        openai_error(failure)
    }
}
