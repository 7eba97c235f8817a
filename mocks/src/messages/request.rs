//! The settings of a Messages request. Unknown fields are ignored, as DeepSeek does.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::Deserialize;
use serde_json::Value;

use super::content::Message;
use crate::{
    json::{TextOr, present},
    settings::{self, Effort, Thinking},
};

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) max_tokens: Option<u32>,
    pub(super) stream: Option<bool>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) tool_choice: Option<ToolChoice>,
    pub(super) stop_sequences: Option<Vec<String>>,
    pub(super) temperature: Option<f32>,
    pub(super) top_p: Option<f32>,
    system: Option<TextOr<SystemBlock>>,
    thinking: Option<Thinking>,
    output_config: Option<OutputConfig>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
pub(super) struct Tool {
    /// Only a tool that the server runs has one.
    #[serde(rename = "type", default, deserialize_with = "present")]
    pub(super) kind: Option<String>,
    pub(super) name: Option<String>,
    #[serde(default, deserialize_with = "present")]
    pub(super) input_schema: Option<Value>,
    pub(super) defer_loading: Option<bool>,
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToolChoice {
    None,
    #[serde(alias = "any")]
    Auto {
        disable_parallel_tool_use: Option<bool>,
    },
    Tool {
        name: String,
        disable_parallel_tool_use: Option<bool>,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum SystemBlock {
    Text { text: String },
}

#[derive(Deserialize)]
struct OutputConfig {
    effort: Option<Effort>,
}

#[derive(Deserialize)]
struct Metadata {
    user_id: Option<String>,
}

impl Request {
    pub(super) fn thinks(&self) -> bool {
        let effort = self.output_config.as_ref().and_then(|config| config.effort);
        settings::thinks(self.thinking.as_ref(), effort)
    }
}
