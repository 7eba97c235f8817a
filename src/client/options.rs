//! Everything in a request but its messages.

use bytes::Bytes;
use serde_json::Value;

use super::{Error, ErrorKind, Message};
use crate::{
    Provider, ToolDefinition,
    names::named,
    wire::{Format, json},
};

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Briefly.
    Low,
    /// DeepSeek's default.
    High,
    /// As long as it takes.
    Max,
}

named!(Effort, "effort", { Low => "low", High => "high", Max => "max" });

/// The model, tools and settings of a request. What is not set is not sent.
#[derive(Clone, Debug)]
pub struct Options {
    model: String,
    tools: Vec<ToolDefinition>,
    thinking: Option<bool>,
    effort: Option<Effort>,
    max_tokens: Option<u32>,
    fields: Vec<(String, Value)>,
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
            fields: Vec::new(),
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

    /// Any other top-level field, such as `temperature`. It replaces one of the same name, and null
    /// removes it. A request that sets `messages` or `stream` this way fails.
    pub fn with_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let name = name.into();
        self.fields.retain(|(other, _)| *other != name);
        self.fields.push((name, value.into()));
        self
    }

    pub(super) fn body(
        &self,
        messages: &[&Message],
        provider: Provider,
        is_streamed: bool,
    ) -> Result<Bytes, Error> {
        let invalid = |message: String| Error::new(ErrorKind::Setup, message);
        let messages = serde_json::to_string(messages).map_err(|e| invalid(e.to_string()))?;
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
        if provider.facts().takes_reasoning_object {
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
