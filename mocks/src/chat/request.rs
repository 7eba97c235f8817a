//! The settings of a chat request. Unknown fields are ignored, as DeepSeek does.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::Deserialize;
use serde_json::Value;

use super::message::Message;
use crate::{
    json::{TextOr, wrong_shape},
    refusal::Refusal,
    settings::{self, Effort, Thinking},
    tools::{Choice, Function, UNKNOWN_CHOICE},
};

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) max_tokens: Option<i64>,
    pub(super) stream_options: Option<StreamOptions>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) response_format: Option<OutputFormat>,
    pub(super) stop: Option<TextOr<String>>,
    pub(super) temperature: Option<f32>,
    pub(super) top_p: Option<f32>,
    pub(super) frequency_penalty: Option<f32>,
    pub(super) presence_penalty: Option<f32>,
    pub(super) logprobs: Option<bool>,
    pub(super) top_logprobs: Option<u8>,
    pub(super) n: Option<u8>,
    pub(super) seed: Option<u64>,
    stream: Option<bool>,
    thinking: Option<Thinking>,
    reasoning_effort: Option<Effort>,
    tool_choice: Option<Value>,
    parallel_tool_calls: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Tool {
    Function { function: Function },
    DeepseekWebSearch,
    DeepseekReadUrl,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum OutputFormat {
    Text,
    JsonObject,
    JsonSchema { json_schema: OutputSchema },
    Regex { regex: String },
}

#[derive(Deserialize)]
pub(super) struct OutputSchema {
    pub(super) schema: Value,
    pub(super) strict: Option<bool>,
    name: Option<String>,
}

impl Request {
    pub(super) fn streams(&self) -> bool {
        self.stream == Some(true)
    }

    pub(super) fn includes_usage(&self) -> bool {
        let options = self.stream_options.as_ref();
        options.is_some_and(|options| options.include_usage == Some(true))
    }

    pub(super) fn thinks(&self) -> bool {
        settings::thinks(self.thinking.as_ref(), self.reasoning_effort)
    }

    pub(super) fn has_tools(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| !tools.is_empty())
    }

    pub(super) fn choice(&self) -> Result<Choice<'_>, Refusal> {
        let mut tools = self.tools.iter().flatten();
        let has_web_tool = tools.any(|tool| !matches!(tool, Tool::Function { .. }));
        let choice = match &self.tool_choice {
            None => Some(Choice::Auto),
            // Beside DeepSeek's own web tools, `required` acts as `auto`.
            Some(word) if word == "required" && has_web_tool => Some(Choice::Auto),
            Some(Value::String(word)) => Choice::from_word(word),
            Some(named) if named["type"] == "function" => {
                named["function"]["name"].as_str().map(Choice::Named)
            }
            Some(_) => None,
        };
        choice.ok_or_else(|| wrong_shape(UNKNOWN_CHOICE))
    }
}
