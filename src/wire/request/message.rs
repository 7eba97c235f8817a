//! One message of a request.

use std::borrow::Cow;

use crate::wire::json::{Object, Raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// `system` or `developer`.
    System,
    User,
    Assistant,
    Tool,
    Other,
}

impl Role {
    pub(super) fn from_name(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "system" | "developer" => Self::System,
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "tool" | "function" => Self::Tool,
            _ => Self::Other,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Message<'a> {
    pub(crate) role: Role,
    /// The whole object, braces included.
    pub(crate) source: &'a str,
    pub(crate) fields: Object<'a>,
}

impl<'a> Message<'a> {
    pub(crate) fn content(&self) -> Option<Raw<'a>> {
        self.fields.get("content")
    }

    /// All of the message's text, parts joined by newlines.
    pub(crate) fn text(&self) -> Cow<'a, str> {
        self.content().map(content_text).unwrap_or_default()
    }

    /// Its string content, or each of its text parts.
    pub(crate) fn texts(&self) -> Vec<Cow<'a, str>> {
        self.content().map(content_texts).unwrap_or_default()
    }

    /// Whether it holds anything but text, such as an image.
    pub(crate) fn has_attachment(&self) -> bool {
        self.fields
            .items("content")
            .into_iter()
            .any(|part| part_text(part).is_none())
    }
}

fn content_texts(content: Raw<'_>) -> Vec<Cow<'_, str>> {
    let parts = content.items().into_iter().filter_map(part_text);
    parts.chain([content]).filter_map(Raw::text).collect()
}

pub(super) fn content_text(content: Raw<'_>) -> Cow<'_, str> {
    content
        .text()
        .unwrap_or_else(|| content_texts(content).join("\n").into())
}

/// The string inside a text part.
pub(super) fn part_text(part: Raw<'_>) -> Option<Raw<'_>> {
    let part = part.object().filter(|part| part.has_type("text"))?;
    part.get("text").filter(|text| text.escaped().is_some())
}

/// A list of text parts as one JSON string, joined by newlines, with every escape as it was.
pub(crate) fn join_text_parts(content: Raw<'_>) -> Option<String> {
    let parts = content.items().into_iter();
    let texts: Vec<_> = parts
        .map(|part| part_text(part)?.escaped())
        .collect::<Option<_>>()?;
    (!texts.is_empty()).then(|| format!("\"{}\"", texts.join("\\n")))
}
