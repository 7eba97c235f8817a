//! A request body, read in one borrowed pass.

mod message;
mod read;
pub(crate) mod rewrite;
mod scan;

use std::borrow::Cow;

pub(crate) use message::{Message, Role, join_text_parts};

pub(crate) use super::tool::CatalogEntry;
use super::{Format, json::Object, reply::CallFragment};

#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub(crate) format: Format,
    pub(crate) source: &'a str,
    pub(crate) root: Object<'a>,
    pub(crate) model: Cow<'a, str>,
    pub(crate) messages: Vec<Message<'a>>,
    opening_length: usize,
}

impl<'a> Request<'a> {
    pub(crate) fn has_tools(&self) -> bool {
        let list = self.root.get("tools").and_then(|t| t.0.strip_prefix('['));
        list.is_some_and(|rest| rest.trim_start() != "]")
    }

    /// The named tools on offer.
    pub(crate) fn catalog(&self) -> Vec<CatalogEntry<'a>> {
        let tools = self.root.items("tools").into_iter();
        tools.filter_map(|raw| self.format.read_tool(raw)).collect()
    }

    /// Whether the caller forces or forbids a tool, or asks for structured output.
    pub(crate) fn constrains_reply(&self) -> bool {
        self.format.constrains_reply(&self.root)
    }

    /// DeepSeek thinks unless told not to, and `thinking` outranks the effort.
    pub(crate) fn is_thinking(&self) -> bool {
        match self.root.object("thinking") {
            Some(thinking) => !thinking.has_type("disabled"),
            None => self.root.text("reasoning_effort").as_deref() != Some("none"),
        }
    }

    /// The messages before the model first spoke.
    pub(crate) fn opening(&self) -> &[Message<'a>] {
        &self.messages[..self.opening_length]
    }

    /// The tool calls in one of the messages.
    pub(crate) fn calls(&self, message: &Message<'a>) -> Vec<CallFragment<'a>> {
        self.format.calls(&message.fields)
    }

    /// The messages from the model's first on.
    pub(crate) fn history(&self) -> &[Message<'a>] {
        &self.messages[self.opening().len()..]
    }

    /// The system and developer messages that come before any other.
    pub(crate) fn leading_system(&self) -> &[Message<'a>] {
        let run = self.messages.iter().take_while(|m| m.role == Role::System);
        &self.messages[..run.count()]
    }

    /// The caller's system prompt: its own field if the format has one, and the leading run.
    pub(crate) fn prompt(&self) -> Vec<Cow<'a, str>> {
        self.system_texts(self.leading_system())
    }

    /// The prompt, and every other system message before the model first spoke.
    pub(crate) fn opening_system(&self) -> Vec<Cow<'a, str>> {
        self.system_texts(self.opening())
    }

    fn system_texts(&self, messages: &[Message<'a>]) -> Vec<Cow<'a, str>> {
        let field = self.format.prompt_key().and_then(|key| self.root.get(key));
        let system = messages
            .iter()
            .filter(|message| message.role == Role::System);
        field
            .map(message::content_text)
            .into_iter()
            .chain(system.map(Message::text))
            .collect()
    }
}
