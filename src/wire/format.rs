//! The API formats, and the one place that tells them apart.

use super::{
    ToolDefinition, chat,
    json::{Object, Raw},
    reply::{Part, Payload},
    tool::CatalogEntry,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Chat,
}

impl Format {
    /// The format of a request that asks a model for a reply.
    pub(crate) fn of<B>(request: &http::Request<B>) -> Option<Self> {
        if request.method() != http::Method::POST {
            return None;
        }
        let path = request.uri().path().trim_end_matches('/');
        path.ends_with("/chat/completions").then_some(Self::Chat)
    }

    /// The order in which DeepSeek Harness writes its keys.
    pub(super) fn key_order(self) -> &'static [&'static str] {
        match self {
            Self::Chat => chat::request::KEY_ORDER,
        }
    }

    pub(super) fn constrains_reply(self, root: &Object<'_>) -> bool {
        match self {
            Self::Chat => chat::request::constrains_reply(root),
        }
    }

    pub(crate) fn read_tool(self, raw: Raw<'_>) -> Option<CatalogEntry<'_>> {
        let entry = raw.object()?;
        let (function, schema_key) = match self {
            Self::Chat => (entry.object("function")?, "parameters"),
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
        }
    }

    /// What one stream event or one whole reply says, or `None` if it can't be read.
    pub(crate) fn read_parts(self, payload: &Payload) -> Option<Vec<Part<'_>>> {
        match self {
            Self::Chat => chat::reply::read_parts(payload),
        }
    }
}
