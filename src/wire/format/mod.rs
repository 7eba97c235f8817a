//! The API formats. Each answers the questions of [`Shape`], and nothing else tells them apart.

mod chat;
mod messages;
mod responses;

use std::borrow::Cow;

use super::{
    Effort, EffortField, ToolDefinition,
    json::{Object, Raw, quote},
    reply::{CallFragment, Failure, Part, Payload, Seam},
    request::{Item, Kind, Request, repair::Repairs},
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

    pub(super) fn shape(self) -> &'static dyn Shape {
        match self {
            Self::Chat => &chat::Chat,
            Self::Messages => &messages::Messages,
            Self::Responses => &responses::Responses,
        }
    }

    /// The format of a request that asks a model for a reply.
    pub(crate) fn of<B>(request: &http::Request<B>) -> Option<Self> {
        if request.method() != http::Method::POST {
            return None;
        }
        let path = request.uri().path().trim_end_matches('/');
        Self::ALL.into_iter().find(|format| {
            let endings = format.words().path_endings;
            endings.iter().any(|ending| path.ends_with(ending))
        })
    }

    pub(super) fn words(self) -> &'static Words {
        self.shape().words()
    }

    /// Whether these bytes of a reply may open or repeat a call.
    pub(super) fn may_hold_call(self, bytes: &[u8]) -> bool {
        let marker = self.words().call_marker;
        self.has_arguments(bytes) || memchr::memmem::find(bytes, marker.as_bytes()).is_some()
    }

    /// Whether they have the key of a call's arguments, even where no call is expected.
    pub(super) fn has_arguments(self, bytes: &[u8]) -> bool {
        let key = format!("\"{}\":", self.words().arguments);
        memchr::memmem::find(bytes, key.as_bytes()).is_some()
    }

    pub(crate) fn write_tool(self, tool: &ToolDefinition) -> String {
        self.shape().write_tool(tool)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// A message with calls, then a message for each result.
    MessageForEachResult,
    /// A message with calls, then one with all of their results.
    OneMessage,
    /// An item for each call and each result, with nothing between them.
    Items,
}

/// What a format calls the things that every format has.
pub(super) struct Words {
    path_endings: &'static [&'static str],
    /// The top-level key that lists the items.
    pub(super) items: &'static str,
    /// Whether one string may stand for that list.
    pub(super) takes_bare_task: bool,
    /// What to say of a body whose items can't be read.
    pub(super) expected_items: &'static str,
    /// The top-level key that holds the system prompt, where that is no item.
    pub(super) prompt: Option<&'static str>,
    /// The roles that DeepSeek takes for an instruction, unless it keeps any in its place.
    pub(super) instruction_roles: Option<&'static [&'static str]>,
    /// Whether request 1 has the task as one string, as DeepSeek Harness does, though it came as a list.
    pub(super) joins_task: bool,
    /// How calls and their results must stand.
    pub(super) pairing: Pairing,
    /// The order of request 1's keys.
    pub(super) key_order: &'static [&'static str],
    /// The keys that limit the output, the usual one first.
    pub(super) limits: &'static [&'static str],
    /// The key of the caller's stop sequences, where a reply does not say that one has ended it.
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
    /// Text that is in every event which opens or repeats a call. It spares parsing the prose.
    pub(super) call_marker: &'static str,
}

/// Everything that one format knows.
pub(super) trait Shape {
    fn words(&self) -> &'static Words;

    /// What an item is, or `None` if it can't be one.
    fn kind_of(&self, item: &Item<'_>, fields: &Object<'_>) -> Option<Kind>;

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

    /// For an item with words that DeepSeek would drop or refuse, a message that has them.
    fn as_readable_message(&self, item: &Item<'_>) -> Option<String>;

    /// Mends what DeepSeek would refuse or ignore in this format alone.
    fn repair<'a>(&self, request: &Request<'a>, repairs: &mut Repairs<'a>);

    /// What one stream event or one whole reply says, or `None` if it can't be read.
    fn read_parts<'a>(&self, payload: &'a Payload) -> Option<Vec<Part<'a>>>;

    /// An event that has both prose and calls, as one with the prose and one with the calls.
    fn separate_prose(&self, data: &str) -> Option<[String; 2]>;

    /// A stream event that says nothing, and may follow the event with this data.
    fn keep_alive(&self, latest: &str) -> Option<String>;

    /// What joins the streams of one request's tries.
    fn seam(&self) -> Box<dyn Seam>;

    /// The body of an error that is not streamed.
    fn error_body(&self, failure: &Failure) -> String;
}

/// An error as both of OpenAI's formats give it.
fn openai_error(failure: &Failure) -> String {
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
        .is_some_and(|it| it.has_type("disabled"))
    {
        splice.set(root, "thinking", r#"{"type":"enabled"}"#);
    }
}

/// Whether `format`, a request's wish for the reply's form, is anything but text.
fn is_structured(format: Option<Raw<'_>>) -> bool {
    format.is_some_and(|format| !format.object().is_some_and(|it| it.has_type("text")))
}

/// Whether a `tool_choice` of OpenAI's kind is anything but `auto`.
fn forces_tool(root: &Object<'_>) -> bool {
    root.get("tool_choice").is_some() && !root.has_word("tool_choice", "auto")
}

/// The kind of a message by its role alone.
fn kind_by_role(fields: &Object<'_>) -> Option<Kind> {
    const ROLES: [(&str, Kind); 6] = [
        ("assistant", Kind::Answer),
        ("tool", Kind::Result),
        ("user", Kind::UserText),
        ("system", Kind::Instruction),
        ("developer", Kind::Instruction),
        ("function", Kind::Result),
    ];
    let role = fields.get("role")?;
    // Nearly every role is written just so.
    for (name, kind) in ROLES {
        if role.escaped() == Some(name) {
            return Some(kind);
        }
    }
    let role = role.text()?;
    let known = ROLES.iter().find(|row| role.eq_ignore_ascii_case(row.0));
    Some(known.map_or(Kind::Other, |row| row.1))
}
