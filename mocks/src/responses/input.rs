//! The items of a request's `input`.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::Deserialize;
use serde_json::{Map, Value};

use super::catalog::{Execution, Tool};
use crate::{image::Detail, json::TextOr};

/// An item, which is a message if it has no `type`.
#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(super) struct InputItem(pub(super) Item);

impl TryFrom<Map<String, Value>> for InputItem {
    type Error = serde_json::Error;

    fn try_from(mut fields: Map<String, Value>) -> Result<Self, Self::Error> {
        fields.entry("type").or_insert("message".into());
        serde_json::from_value(fields.into()).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Item {
    Message {
        role: Role,
        content: TextOr<Part>,
    },
    Reasoning {
        content: Option<Vec<Thought>>,
        encrypted_content: Option<String>,
    },
    FunctionCall {
        call_id: String,
        name: String,
        namespace: Option<String>,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: Option<String>,
        output: TextOr<Part>,
    },
    CustomToolCall {
        call_id: String,
        name: String,
        input: String,
    },
    CustomToolCallOutput {
        call_id: String,
        output: Option<TextOr<Part>>,
    },
    ToolSearchCall {
        call_id: String,
        execution: Option<Execution>,
        arguments: Map<String, Value>,
    },
    ToolSearchOutput {
        call_id: String,
        execution: Option<Execution>,
        tools: Vec<Tool>,
    },
    WebSearchCall,
    #[serde(other)]
    Ignored,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    User,
    Assistant,
    System,
    Developer,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Part {
    InputText {
        text: String,
    },
    OutputText {
        text: String,
    },
    InputImage {
        image_url: Option<String>,
        file_id: Option<String>,
        detail: Option<Detail>,
    },
    InputFile {},
}

#[derive(Deserialize)]
pub(super) struct Thought {
    pub(super) text: String,
}

impl Item {
    /// A message's content, or a tool's output.
    pub(super) fn content(&self) -> Option<&TextOr<Part>> {
        match self {
            Self::Message { content, .. }
            | Self::FunctionCallOutput {
                output: content, ..
            } => Some(content),
            Self::CustomToolCallOutput { output, .. } => output.as_ref(),
            _ => None,
        }
    }
}

impl Part {
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::InputText { text } | Self::OutputText { text } => Some(text),
            Self::InputImage { .. } | Self::InputFile {} => None,
        }
    }
}
