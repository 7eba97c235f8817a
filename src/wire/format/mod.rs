//! The API formats: chat completions, Messages and Responses.
//!
//! Each has a folder that implements [`ApiFormat`] and fills in [`FormatKeys`]. The rest of
//! `wire` asks those two about whatever differs, and never matches on the format.

mod chat;
mod messages;
mod responses;

use std::borrow::Cow;

use super::{
    Effort, EffortField, ToolDefinition,
    json::{Object, Raw, quote},
    reply::{CallFragment, Part, Payload, ReplyFailure, StreamJoiner},
    request::{Item, ItemKind, Request, repair::Repairs},
    splice::Splice,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Chat,
    Messages,
    Responses,
}

impl Format {
    const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    pub(super) fn api(self) -> &'static dyn ApiFormat {
        match self {
            Self::Chat => &chat::ChatFormat,
            Self::Messages => &messages::MessagesFormat,
            Self::Responses => &responses::ResponsesFormat,
        }
    }

    /// The format of a request that asks a model for a reply.
    pub(crate) fn of<B>(request: &http::Request<B>) -> Option<Self> {
        if request.method() != http::Method::POST {
            return None;
        }
        let path = request.uri().path().trim_end_matches('/');
        Self::ALL.into_iter().find(|format| {
            let endings = format.keys().path_endings;
            endings.iter().any(|ending| path.ends_with(ending))
        })
    }

    pub(super) fn keys(self) -> &'static FormatKeys {
        self.api().keys()
    }

    /// Whether these bytes of a reply may open or repeat a call.
    pub(super) fn may_hold_call(self, bytes: &[u8]) -> bool {
        let marker = self.keys().call_marker;
        self.has_arguments(bytes) || memchr::memmem::find(bytes, marker.as_bytes()).is_some()
    }

    /// Whether these bytes contain the key of a call's arguments, even in an event that is not
    /// parsed as a call.
    pub(super) fn has_arguments(self, bytes: &[u8]) -> bool {
        let key = format!("\"{}\":", self.keys().arguments);
        memchr::memmem::find(bytes, key.as_bytes()).is_some()
    }

    pub(crate) fn write_tool(self, tool: &ToolDefinition) -> String {
        self.api().write_tool(tool)
    }
}

/// How a format lays out calls and their results in a history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ResultLayout {
    /// A message with calls, then a message for each result.
    MessageForEachResult,
    /// A message with calls, then one with all of their results.
    OneMessage,
    /// An item for each call and each result, with nothing between them.
    Items,
}

/// A format's JSON keys, and the other constants in which formats differ.
pub(super) struct FormatKeys {
    path_endings: &'static [&'static str],
    /// The top-level key that lists the items.
    pub(super) items: &'static str,
    /// Whether that key may hold a single string in place of a list.
    pub(super) takes_bare_task: bool,
    /// The error message for a body whose items can't be read.
    pub(super) expected_items: &'static str,
    /// The top-level key of the system prompt, or `None` if the prompt is an item.
    pub(super) prompt: Option<&'static str>,
    /// The roles that DeepSeek accepts for an instruction, or `None` if roles need no repair.
    pub(super) instruction_roles: Option<&'static [&'static str]>,
    /// Whether request 1 joins a task's text parts into one string, as DeepSeek Harness does.
    pub(super) joins_task: bool,
    /// How calls and their results must be laid out.
    pub(super) result_layout: ResultLayout,
    /// The order of request 1's keys.
    pub(super) key_order: &'static [&'static str],
    /// The keys that limit the output, the usual one first.
    pub(super) limits: &'static [&'static str],
    /// The key of the stop sequences, if a reply's finish reason doesn't say that one matched.
    pub(super) silent_stops: Option<&'static str>,
    /// The top-level keys that name a history which the provider has stored.
    pub(super) stored_history: &'static [&'static str],
    /// The types of a content part that is text.
    pub(super) text_parts: &'static [&'static str],
    /// The type of a content part that holds a call's result, where that is no item of its own.
    pub(super) result_part: Option<&'static str>,
    /// The key by which a result names its call.
    pub(super) result_id: &'static str,
    /// The key of a tool's schema.
    pub(super) schema: &'static str,
    /// The key of a call's arguments.
    pub(super) arguments: &'static str,
    /// Whether whole arguments are a string of JSON, and not an object.
    pub(super) quotes_arguments: bool,
    /// A substring of every event that opens or repeats a call. Events without it needn't be
    /// parsed.
    pub(super) call_marker: &'static str,
}

/// Everything that differs between API formats. A new format implements every method.
pub(super) trait ApiFormat {
    fn keys(&self) -> &'static FormatKeys;

    /// What an item is, or `None` if it can't be one.
    fn kind_of(&self, item: &Item<'_>, fields: &Object<'_>) -> Option<ItemKind>;

    /// Whether `repair` will read an item's own members, so that the item should keep them.
    fn repair_reads(&self, item: &Item<'_>, fields: &Object<'_>) -> bool;

    /// Whether an item of the model's belongs to the same reply as the one before it.
    fn continues_reply(&self, earlier: &Item<'_>, item: &Item<'_>) -> bool;

    fn calls<'a>(&self, item: &Item<'a>) -> Vec<CallFragment<'a>>;

    fn has_reasoning(&self, item: &Item<'_>) -> bool;

    /// Gives reasoning to the reply that starts with `item`.
    fn add_reasoning(&self, splice: &mut Splice<'_>, item: &Item<'_>, reasoning: &str);

    /// Whether the caller forces or forbids a tool, or asks for structured output.
    fn constrains_reply(&self, root: &Object<'_>) -> bool;

    /// The effort that a request names, if it names one.
    fn effort<'a>(&self, root: &Object<'a>, field: EffortField) -> Option<Cow<'a, str>>;

    /// DeepSeek thinks unless it is told not to.
    fn is_thinking(&self, root: &Object<'_>) -> bool;

    /// Asks for this effort, and turns thinking on if the caller had turned it off.
    fn set_effort(
        &self,
        splice: &mut Splice<'_>,
        root: &Object<'_>,
        effort: Effort,
        field: EffortField,
    );

    /// The object that holds a catalog entry's name and schema.
    fn function_of<'a>(&self, entry: Raw<'a>) -> Option<Object<'a>>;

    fn write_tool(&self, tool: &ToolDefinition) -> String;

    /// If DeepSeek would drop or refuse this item's text, a message with the same text that it
    /// accepts.
    fn as_readable_message(&self, item: &Item<'_>) -> Option<String>;

    /// Mends what DeepSeek would refuse or ignore in this format alone.
    fn repair<'a>(&self, request: &Request<'a>, repairs: &mut Repairs<'a>);

    /// What one stream event or one whole reply says, or `None` if it can't be read.
    fn read_parts<'a>(&self, payload: &'a Payload) -> Option<Vec<Part<'a>>>;

    /// Splits an event that has both prose and calls into one event for each.
    fn separate_prose(&self, data: &str) -> Option<[String; 2]>;

    /// An SSE event with no content, valid after the event whose data is `latest`.
    fn keep_alive(&self, latest: &str) -> Option<String>;

    /// A new joiner for the streams of one request's tries.
    fn joiner(&self) -> Box<dyn StreamJoiner>;

    /// The body of an error that is not streamed.
    fn error_body(&self, failure: &ReplyFailure) -> String;
}

/// An error as both of OpenAI's formats give it.
fn openai_error(failure: &ReplyFailure) -> String {
    let (message, code) = (quote(&failure.message), quote(&failure.code));
    let kind = failure.kind("server_error");
    format!(r#"{{"error":{{"message":{message},"type":"{kind}","param":null,"code":{code}}}}}"#)
}

/// Sets the `effort` of the top-level object `key`, which may be missing.
fn set_effort_in(splice: &mut Splice<'_>, root: &Object<'_>, key: &str, effort: Effort) {
    match root.object(key).filter(|holder| !holder.members.is_empty()) {
        Some(holder) => splice.set(&holder, "effort", quote(effort.as_str())),
        None => splice.set(root, key, format!(r#"{{"effort":"{effort}"}}"#)),
    }
}

/// `thinking` outranks the effort.
fn enable_thinking(splice: &mut Splice<'_>, root: &Object<'_>) {
    if root
        .object("thinking")
        .is_some_and(|thinking| thinking.has_type("disabled"))
    {
        splice.set(root, "thinking", r#"{"type":"enabled"}"#);
    }
}

/// Whether `format`, a request's response format, is anything but plain text.
fn is_structured(format: Option<Raw<'_>>) -> bool {
    format.is_some_and(|format| {
        !format
            .object()
            .is_some_and(|format| format.has_type("text"))
    })
}

/// Whether a `tool_choice` of OpenAI's kind is anything but `auto`.
fn forces_tool(root: &Object<'_>) -> bool {
    root.get("tool_choice").is_some() && !root.has_word("tool_choice", "auto")
}

/// The kind of a message by its role alone.
fn kind_by_role(fields: &Object<'_>) -> Option<ItemKind> {
    const ROLES: [(&str, ItemKind); 6] = [
        ("assistant", ItemKind::Answer),
        ("tool", ItemKind::Result),
        ("user", ItemKind::UserText),
        ("system", ItemKind::Instruction),
        ("developer", ItemKind::Instruction),
        ("function", ItemKind::Result),
    ];
    let role = fields.get("role")?;
    // Fast path: nearly every role is in lower case, with no escapes.
    for (name, kind) in ROLES {
        if role.escaped() == Some(name) {
            return Some(kind);
        }
    }
    let role = role.text()?;
    let known = ROLES.iter().find(|row| role.eq_ignore_ascii_case(row.0));
    Some(known.map_or(ItemKind::Other, |row| row.1))
}
