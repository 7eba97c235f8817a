//! The settings of a Responses request. Unknown fields are ignored, as DeepSeek does.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::Deserialize;
use serde_json::Value;

use super::{catalog::Tool, input::InputItem};
use crate::{json::TextOr, settings::Effort};

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) model: String,
    pub(super) input: Option<TextOr<InputItem>>,
    pub(super) instructions: Option<String>,
    pub(super) max_output_tokens: Option<i64>,
    pub(super) stream: Option<bool>,
    pub(super) temperature: Option<f32>,
    pub(super) top_p: Option<f32>,
    pub(super) top_logprobs: Option<u8>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) tool_choice: Option<Value>,
    pub(super) text: Option<Text>,
    reasoning: Option<Reasoning>,
    user: Option<String>,
}

#[derive(Deserialize)]
struct Reasoning {
    effort: Option<Effort>,
    summary: Option<Summary>,
    generate_summary: Option<Summary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Summary {
    Auto,
    Concise,
    Detailed,
}

#[derive(Deserialize)]
pub(super) struct Text {
    #[serde(default)]
    pub(super) format: OutputFormat,
    verbosity: Option<Level>,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum OutputFormat {
    #[default]
    Text,
    JsonObject,
    JsonSchema {
        name: String,
        description: Option<String>,
        schema: Value,
        strict: Option<bool>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Low,
    Medium,
    High,
}

impl Request {
    pub(super) fn thinks(&self) -> bool {
        self.reasoning
            .as_ref()
            .and_then(|reasoning| reasoning.effort)
            != Some(Effort::None)
    }

    pub(super) fn items(&self) -> &[InputItem] {
        self.input.as_ref().map_or(&[], TextOr::list)
    }
}
