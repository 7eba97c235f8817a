//! The Anthropic Messages format.
//!
//! This file reads, writes and repairs requests. `reply` parses replies, and `joiner` joins the
//! streams of several tries.

mod joiner;
mod reply;

use std::borrow::Cow;

use super::{ApiFormat, FormatKeys, ResultLayout, enable_thinking, kind_by_role, set_effort_in};
use crate::wire::{
    Effort, EffortField, ToolDefinition,
    json::{Object, Raw, quote},
    reply::{CallFragment, Part, Payload, ReplyFailure, StreamJoiner},
    request::{Item, ItemKind, Request, repair::Repairs},
    splice::Splice,
};

pub(super) struct MessagesFormat;

const KEYS: FormatKeys = FormatKeys {
    path_endings: &["/v1/messages", "/anthropic/messages"],
    items: "messages",
    takes_bare_task: false,
    expected_items: "expected `messages` to list one or more objects, each with a `role`",
    prompt: Some("system"),
    instruction_roles: None,
    joins_task: false,
    result_layout: ResultLayout::OneMessage,
    key_order: &[
        "model",
        "stream",
        "messages",
        "max_tokens",
        "thinking",
        "output_config",
        "system",
        "tools",
    ],
    limits: &["max_tokens"],
    silent_stops: None,
    stored_history: &[],
    text_parts: &["text"],
    result_part: Some("tool_result"),
    result_id: "tool_use_id",
    schema: "input_schema",
    arguments: "input",
    quotes_arguments: false,
    call_marker: "\"tool_use\"",
};

impl ApiFormat for MessagesFormat {
    fn keys(&self) -> &'static FormatKeys {
        &KEYS
    }

    fn kind_of(&self, item: &Item<'_>, fields: &Object<'_>) -> Option<ItemKind> {
        let holds = |kind| item.parts_of_type(kind).next().is_some();
        Some(match kind_by_role(fields)? {
            ItemKind::Answer if holds("tool_use") => ItemKind::Call,
            ItemKind::UserText if holds("tool_result") || holds("tool_use") => ItemKind::Result,
            kind => kind,
        })
    }

    fn repair_reads(&self, _: &Item<'_>, _: &Object<'_>) -> bool {
        false
    }

    fn continues_reply(&self, _: &Item<'_>, _: &Item<'_>) -> bool {
        false
    }

    fn calls<'a>(&self, item: &Item<'a>) -> Vec<CallFragment<'a>> {
        let blocks = item.parts_of_type("tool_use");
        blocks.map(|block| reply::read_call(block, None)).collect()
    }

    fn has_reasoning(&self, item: &Item<'_>) -> bool {
        item.parts_of_type("thinking").next().is_some()
    }

    fn add_reasoning(&self, splice: &mut Splice<'_>, item: &Item<'_>, reasoning: &str) {
        let reasoning = quote(reasoning);
        let block = format!(r#"{{"type":"thinking","thinking":{reasoning},"signature":""}}"#);
        if let Some(first) = item.parts.first() {
            splice.insert_before(first.source, block + ",");
        } else if let Some(text) = item.content.filter(|content| content.escaped().is_some()) {
            splice.insert_before(text.0, format!(r#"[{block},{{"type":"text","text":"#));
            splice.insert_after(text.0, "}]");
        } else {
            splice.set(&item.fields(), "content", format!("[{block}]"));
        }
    }

    fn constrains_reply(&self, root: &Object<'_>) -> bool {
        let is_auto = |choice: Raw<'_>| {
            choice
                .object()
                .is_some_and(|choice| choice.has_type("auto"))
        };
        let forces_tool = root
            .get("tool_choice")
            .is_some_and(|choice| !is_auto(choice));
        let config = root.object("output_config").unwrap_or_default();
        forces_tool || config.get("format").or(root.get("output_format")).is_some()
    }

    /// `thinking` outranks the effort.
    fn is_thinking(&self, root: &Object<'_>) -> bool {
        let config = root.object("output_config").unwrap_or_default();
        match root.object("thinking") {
            Some(thinking) => !thinking.has_type("disabled"),
            None => !config.has_word("effort", "none"),
        }
    }

    fn effort<'a>(&self, root: &Object<'a>, _: EffortField) -> Option<Cow<'a, str>> {
        root.object("output_config")?.text("effort")
    }

    fn set_effort(
        &self,
        splice: &mut Splice<'_>,
        root: &Object<'_>,
        effort: Effort,
        _: EffortField,
    ) {
        enable_thinking(splice, root);
        set_effort_in(splice, root, "output_config", effort);
    }

    fn function_of<'a>(&self, entry: Raw<'a>) -> Option<Object<'a>> {
        entry.object()
    }

    fn write_tool(&self, tool: &ToolDefinition) -> String {
        format!(
            r#"{{"name":{},"description":{},"input_schema":{}}}"#,
            quote(tool.name()),
            quote(tool.description()),
            tool.parameters(),
        )
    }

    fn as_readable_message(&self, _: &Item<'_>) -> Option<String> {
        None
    }

    fn repair<'a>(&self, request: &Request<'a>, repairs: &mut Repairs<'a>) {
        // Anthropic thinks only when it is asked to, and DeepSeek unless it is told not to.
        let asks_to_think = request.root.get("thinking").is_some()
            || self.effort(&request.root, EffortField::Flat).is_some();
        if repairs.context.is_quick_question && !asks_to_think {
            let splice = repairs.make("quick-question");
            return splice.set(&request.root, "thinking", r#"{"type":"disabled"}"#);
        }
        if !request.is_thinking() {
            return;
        }
        // An empty thinking block is accepted, and renders as a missing one does.
        for turn in request.turns().filter(|turn| !turn.has_reasoning()) {
            turn.add_reasoning(repairs.make("thinking"), "");
        }
    }

    fn read_parts<'a>(&self, payload: &'a Payload) -> Option<Vec<Part<'a>>> {
        reply::read_parts(payload)
    }

    /// No event of this format has both prose and calls.
    fn separate_prose(&self, _: &str) -> Option<[String; 2]> {
        None
    }

    /// Uses `ping`. An empty delta would have to follow its block's start, which is being held.
    fn keep_alive(&self, _: &str) -> Option<String> {
        Some("event: ping\ndata: {\"type\":\"ping\"}\n\n".into())
    }

    fn joiner(&self) -> Box<dyn StreamJoiner> {
        Box::<joiner::MessagesJoiner>::default()
    }

    fn error_body(&self, failure: &ReplyFailure) -> String {
        joiner::error_body(failure)
    }
}
