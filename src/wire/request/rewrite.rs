//! The two rewrites: request 1's shape, and a later request's prompt.

use std::borrow::Cow;

use super::{Message, Request, Role, join_text_parts};
use crate::wire::{
    ToolDefinition,
    json::{list, quote},
    splice::{Splice, span},
};

/// Keys that the Minimal preset never sends and that no caller depends on.
pub(crate) const DROPPED_KEYS: [&str; 3] =
    ["prompt_cache_key", "prompt_cache_retention", "tool_choice"];

/// What to do to a request, in no format's terms.
#[derive(Debug)]
pub(crate) enum Rewrite<'a> {
    First {
        prompt: &'a str,
        tools: &'a [ToolDefinition],
    },
    Later {
        prompt: &'a str,
    },
}

impl Rewrite<'_> {
    /// The body to send, or `None` when it is the caller's own.
    pub(crate) fn apply(&self, request: &Request<'_>) -> Option<String> {
        match self {
            Self::First { prompt, tools } => Some(first(request, prompt, tools)),
            Self::Later { prompt } => later(request, prompt),
        }
    }
}

fn text_message(role: &str, text: &str) -> String {
    format!(r#"{{"role":"{role}","content":{}}}"#, quote(text))
}

fn first(request: &Request<'_>, prompt: &str, tools: &[ToolDefinition]) -> String {
    let kept = request.messages.iter().filter(|m| m.role != Role::System);
    let messages = list(
        [text_message("system", prompt).into()]
            .into_iter()
            .chain(kept.map(flatten)),
    );
    let tools = list(tools.iter().map(|tool| request.format.write_tool(tool)));
    let order = request.format.key_order();
    let mut members = Vec::new();
    for &name in order {
        let value = match name {
            "messages" => Some(messages.as_str()),
            "tools" => Some(tools.as_str()),
            _ => request.root.member(name).map(|member| member.value.0),
        };
        members.extend(value.map(|value| format!("\"{name}\":{value}")));
    }
    for member in &request.root.members {
        if !order
            .iter()
            .chain(&DROPPED_KEYS)
            .any(|name| member.key.is_text(name))
        {
            members.push(format!("{}:{}", member.key.0, member.value.0));
        }
    }
    format!("{{{}}}", members.join(","))
}

fn flatten<'a>(message: &Message<'a>) -> Cow<'a, str> {
    let mut splice = Splice::new(message.source);
    if let (Role::User, Some(text)) = (message.role, message.content().and_then(join_text_parts)) {
        splice.set(&message.fields, "content", text);
    }
    splice.into_text()
}

fn later(request: &Request<'_>, prompt: &str) -> Option<String> {
    let start = span(request.source, request.messages.first()?.source).start;
    let system = text_message("system", prompt);
    let mut splice = Splice::new(request.source);
    match request.leading_system().last() {
        Some(last) => splice.replace_range(start..span(request.source, last.source).end, system),
        None => splice.replace_range(start..start, system + ","),
    }
    splice.finish()
}
