//! The API formats, and the one place that tells them apart.

use super::{
    ToolDefinition, chat,
    json::{Object, Raw},
    messages,
    reply::{CallFragment, Part, Payload},
    tool::CatalogEntry,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Chat,
    Messages,
}

impl Format {
    /// The format of a request that asks a model for a reply.
    pub(crate) fn of<B>(request: &http::Request<B>) -> Option<Self> {
        let path = request.uri().path().trim_end_matches('/');
        [
            ("/chat/completions", Self::Chat),
            ("/v1/messages", Self::Messages),
        ]
        .into_iter()
        .find_map(|(ending, format)| path.ends_with(ending).then_some(format))
        .filter(|_| request.method() == http::Method::POST)
    }

    /// The order in which DeepSeek Harness writes its keys.
    pub(super) fn key_order(self) -> &'static [&'static str] {
        match self {
            Self::Chat => chat::request::KEY_ORDER,
            Self::Messages => messages::request::KEY_ORDER,
        }
    }

    /// The top-level key that holds the system prompt, where that is no message.
    pub(super) fn prompt_key(self) -> Option<&'static str> {
        match self {
            Self::Chat => None,
            Self::Messages => Some("system"),
        }
    }

    pub(super) fn constrains_reply(self, root: &Object<'_>) -> bool {
        match self {
            Self::Chat => chat::request::constrains_reply(root),
            Self::Messages => messages::request::constrains_reply(root),
        }
    }

    /// Whether a message is history by its content, whatever its role.
    pub(super) fn holds_tool_block(self, message: &Object<'_>) -> bool {
        match self {
            Self::Chat => false,
            Self::Messages => messages::request::holds_tool_block(message),
        }
    }

    pub(super) fn calls<'a>(self, message: &Object<'a>) -> Vec<CallFragment<'a>> {
        match self {
            Self::Chat => chat::request::calls(message),
            Self::Messages => messages::request::calls(message),
        }
    }

    pub(super) fn read_tool(self, raw: Raw<'_>) -> Option<CatalogEntry<'_>> {
        let entry = raw.object()?;
        let (function, schema_key) = match self {
            Self::Chat => (entry.object("function")?, "parameters"),
            Self::Messages => (entry, "input_schema"),
        };
        Some(CatalogEntry {
            name: function.text("name")?.into(),
            raw,
            schema: function.get(schema_key),
            function,
        })
    }

    pub(crate) fn write_tool(self, tool: &ToolDefinition) -> String {
        match self {
            Self::Chat => chat::request::write_tool(tool),
            Self::Messages => messages::request::write_tool(tool),
        }
    }

    /// What one stream event or one whole reply says, or `None` if it can't be read.
    pub(super) fn read_parts(self, payload: &Payload) -> Option<Vec<Part<'_>>> {
        match self {
            Self::Chat => chat::reply::read_parts(payload),
            Self::Messages => messages::reply::read_parts(payload),
        }
    }

    /// A quick look that spares parsing the prose which is most of a reply.
    pub(super) fn may_open_call(self, data: &str) -> bool {
        data.contains(match self {
            Self::Chat => "\"tool_calls\"",
            Self::Messages => "\"tool_use\"",
        })
    }

    /// An event that has both prose and calls, as two events. Messages has no such event.
    pub(super) fn separate_prose(self, data: &str) -> Option<[String; 2]> {
        match self {
            Self::Chat => chat::reply::separate_prose(data),
            Self::Messages => None,
        }
    }
}
