//! Everything in a request but its messages.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use serde_json::Value;

use super::{Error, ErrorKind, Message};
use crate::{
    Effort, Provider, ToolDefinition,
    wire::{Format, json},
};

/// The model, tools and settings of a request. What is not set is not sent.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) model: String,
    tools: Vec<ToolDefinition>,
    thinking: Option<bool>,
    effort: Option<Effort>,
    max_tokens: Option<u32>,
    is_json_mode: bool,
    fields: Vec<(String, Value)>,
    /// A value that no header can hold is `None`.
    headers: Vec<(String, Option<HeaderValue>)>,
    shows_call_pieces: bool,
}

impl Options {
    /// Options for a model, such as `deepseek-v4-pro`.
    pub fn new(model: impl Into<String>) -> Self {
        Self {
            model: model.into(),
            tools: Vec::new(),
            thinking: None,
            effort: None,
            max_tokens: None,
            is_json_mode: false,
            fields: Vec::new(),
            headers: Vec::new(),
            shows_call_pieces: false,
        }
    }

    /// The tools on offer. Keep their order the same between turns, or the prefix cache misses.
    pub fn with_tools(mut self, tools: impl IntoIterator<Item = ToolDefinition>) -> Self {
        self.tools = tools.into_iter().collect();
        self
    }

    /// Turns thinking on or off. DeepSeek thinks unless told not to.
    pub fn with_thinking(mut self, thinking: bool) -> Self {
        self.thinking = Some(thinking);
        self
    }

    /// How hard to think. It is not sent while thinking is off.
    pub fn with_effort(mut self, effort: Effort) -> Self {
        self.effort = Some(effort);
        self
    }

    /// The most output tokens, reasoning included.
    pub fn with_max_tokens(mut self, max_tokens: u32) -> Self {
        self.max_tokens = Some(max_tokens);
        self
    }

    /// Asks for text that is one JSON object, which [`Reply::json`](super::Reply::json) parses.
    ///
    /// No schema is sent, so describe the object in a message. DeepSeek requires the word "json"
    /// there, and a request to it without the word fails before it is sent.
    /// Such a request is never bootstrapped, so the word may be in the system prompt.
    ///
    /// DeepSeek may answer with only spaces, which is an
    /// [`EmptyReply`](super::ErrorKind::EmptyReply).
    pub fn with_json_mode(mut self, is_on: bool) -> Self {
        self.is_json_mode = is_on;
        self
    }

    /// Whether a stream also shows each call as it is written, by
    /// [`Event::ToolCallStart`](super::Event::ToolCallStart) and
    /// [`Event::ToolCallArguments`](super::Event::ToolCallArguments). It is off by default.
    ///
    /// A call that the layer translates is held until it is whole, so its pieces come
    /// together. Arguments that a server sends as an object, and not as text, have no pieces.
    pub fn with_call_pieces(mut self, is_on: bool) -> Self {
        self.shows_call_pieces = is_on;
        self
    }

    /// A header for every attempt. It replaces one of the same name, and `Debug` hides its value.
    /// A request fails if the name or value is not valid, or the header frames the body.
    ///
    /// Errors hide only the endpoint's key, so give the key to the endpoint and not here.
    pub fn with_header(mut self, name: impl Into<String>, value: impl AsRef<str>) -> Self {
        let name = name.into().to_ascii_lowercase();
        let mut value = HeaderValue::from_str(value.as_ref()).ok();
        if let Some(value) = &mut value {
            value.set_sensitive(true);
        }
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value));
        self
    }

    /// Any other top-level field, such as `temperature`. It replaces one of the same name, and null
    /// removes it. A request that sets `messages` or `stream` this way fails.
    pub fn with_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let name = name.into();
        self.fields.retain(|(other, _)| *other != name);
        self.fields.push((name, value.into()));
        self
    }

    pub(super) fn shows_call_pieces(&self) -> bool {
        self.shows_call_pieces
    }

    pub(super) fn headers(&self) -> Result<HeaderMap, Error> {
        const FRAMING: [HeaderName; 3] = [
            header::ACCEPT_ENCODING,
            header::CONTENT_LENGTH,
            header::TRANSFER_ENCODING,
        ];
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let invalid = |why| Error::new(ErrorKind::Setup, format!("the header {name:?} {why}"));
            let key = HeaderName::try_from(name).map_err(|_| invalid("has no valid name"))?;
            if FRAMING.contains(&key) {
                return Err(invalid("is set by the client, not by with_header"));
            }
            let value = value
                .clone()
                .ok_or_else(|| invalid("has a control character in its value"))?;
            headers
                .try_insert(key, value)
                .map_err(|_| invalid("is one too many"))?;
        }
        Ok(headers)
    }

    pub(super) fn body(
        &self,
        messages: &[&Message],
        provider: Provider,
        is_streamed: bool,
    ) -> Result<Bytes, Error> {
        let invalid = |message: String| Error::new(ErrorKind::Setup, message);
        let messages = serde_json::to_string(messages).map_err(|e| invalid(e.to_string()))?;
        if self.is_json_mode
            && provider.facts().json_mode_needs_word
            && !messages.to_ascii_lowercase().contains("json")
        {
            return Err(invalid(
                r#"JSON mode needs the word "json" in a message"#.into(),
            ));
        }
        let mut members = vec![("model", json::quote(&self.model)), ("messages", messages)];
        if is_streamed {
            members.push(("stream", "true".into()));
            members.push(("stream_options", r#"{"include_usage":true}"#.into()));
        }
        members.extend(self.thinking_members(provider));
        if !self.tools.is_empty() {
            let tools = self.tools.iter().map(|tool| Format::Chat.write_tool(tool));
            members.push(("tools", json::list(tools)));
        }
        members.extend(
            self.max_tokens
                .map(|limit| ("max_tokens", limit.to_string())),
        );
        if self.is_json_mode {
            members.push(("response_format", r#"{"type":"json_object"}"#.into()));
        }
        for (name, value) in &self.fields {
            if ["messages", "stream"].contains(&name.as_str()) {
                return Err(invalid(format!(
                    "`{name}` is set by the client, not by with_field"
                )));
            }
            members.retain(|(other, _)| other != name);
            if !value.is_null() {
                members.push((name, value.to_string()));
            }
        }
        Ok(json::object(
            members
                .iter()
                .map(|(name, value)| (json::quote(name), value)),
        )
        .into())
    }

    fn thinking_members(&self, provider: Provider) -> Vec<(&'static str, String)> {
        let effort = self.effort.filter(|_| self.thinking != Some(false));
        if provider.facts().effort_field == crate::wire::EffortField::Object {
            let reasoning = match (effort, self.thinking) {
                (Some(effort), _) => format!(r#"{{"effort":"{effort}"}}"#),
                (None, Some(enabled)) => format!(r#"{{"enabled":{enabled}}}"#),
                (None, None) => return Vec::new(),
            };
            return vec![("reasoning", reasoning)];
        }
        let mode = self
            .thinking
            .map(|on| if on { "enabled" } else { "disabled" });
        let mode = mode.map(|mode| ("thinking", format!(r#"{{"type":"{mode}"}}"#)));
        let effort = effort.map(|effort| ("reasoning_effort", json::quote(effort.as_str())));
        mode.into_iter().chain(effort).collect()
    }
}
