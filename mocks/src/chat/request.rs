//! The parts of a request that decide its fate. Unknown fields are ignored, as DeepSeek does.

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::Value;

use crate::refusal::Refusal;

pub(super) const WRONG_SHAPE: &str = "Failed to deserialize the JSON body into the target type";
const NOT_JSON: &str = "Failed to parse the request body as JSON";

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) max_tokens: Option<i64>,
    pub(super) stream_options: Option<StreamOptions>,
    stream: Option<bool>,
    thinking: Option<Tagged>,
    reasoning_effort: Option<String>,
    tools: Option<Vec<Tagged>>,
    tool_choice: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
struct Tagged {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
pub(super) struct Message {
    pub(super) role: Role,
    pub(super) content: Option<IgnoredAny>,
    pub(super) tool_call_id: Option<String>,
    tool_calls: Option<Vec<Call>>,
    #[serde(default, deserialize_with = "present")]
    pub(super) reasoning_content: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    pub(super) reasoning: Option<IgnoredAny>,
}

// In DeepSeek's order, so that serde's error for `developer` is DeepSeek's word for word.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    System,
    User,
    Assistant,
    Tool,
    LatestReminder,
}

#[derive(Deserialize)]
struct Call {
    id: String,
}

/// Tells a key that is null from one that is missing.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl Request {
    pub(super) fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let not_json =
            |error: &dyn std::fmt::Display| Refusal::upstream(format!("{NOT_JSON}: {error}"));
        // serde_json doesn't check the encoding of strings it skips.
        let text = str::from_utf8(body).map_err(|error| not_json(&error))?;
        let mut reader = serde_json::Deserializer::from_str(text);
        let request = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            if error.inner().is_data() {
                Refusal::upstream(format!("{WRONG_SHAPE}: {error}"))
            } else {
                not_json(&error)
            }
        })?;
        reader.end().map_err(|error| not_json(&error))?;
        Ok(request)
    }

    pub(super) fn streams(&self) -> bool {
        self.stream == Some(true)
    }

    pub(super) fn includes_usage(&self) -> bool {
        let options = self.stream_options.as_ref();
        options.is_some_and(|options| options.include_usage == Some(true))
    }

    pub(super) fn thinks(&self) -> bool {
        match &self.thinking {
            Some(thinking) => thinking.kind != "disabled",
            None => self.reasoning_effort.as_deref() != Some("none"),
        }
    }

    pub(super) fn has_tools(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| !tools.is_empty())
    }

    pub(super) fn forces_a_tool(&self) -> bool {
        // Beside DeepSeek's own web tools, `required` acts as `auto`.
        let is_web =
            |tool: &Tagged| matches!(&*tool.kind, "deepseek_web_search" | "deepseek_read_url");
        self.tool_choice.as_ref().is_some_and(|choice| {
            choice.is_object() || (choice == "required" && !self.tools.iter().flatten().any(is_web))
        })
    }
}

impl Message {
    pub(super) fn call_ids(&self) -> impl Iterator<Item = &str> {
        self.tool_calls.iter().flatten().map(|call| &*call.id)
    }

    pub(super) fn has_calls(&self) -> bool {
        self.call_ids().next().is_some()
    }
}
