//! The parts of a request that decide its fate. Unknown fields are ignored, as DeepSeek does.

use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::Value;

use crate::{history::Entry, json::Tagged};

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
pub(super) struct Message {
    pub(super) role: Role,
    pub(super) content: Option<IgnoredAny>,
    tool_call_id: Option<String>,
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
    pub(super) fn entry(&self) -> Entry<'_> {
        match self.role {
            Role::User => Entry::User,
            Role::Assistant => Entry::Assistant {
                reasoned: matches!(self.reasoning_content, Some(Some(_))),
                calls: self.call_ids().collect(),
            },
            Role::Tool => Entry::Result(self.tool_call_id.as_deref()),
            Role::System | Role::LatestReminder => Entry::Other,
        }
    }

    fn call_ids(&self) -> impl Iterator<Item = &str> {
        self.tool_calls.iter().flatten().map(|call| &*call.id)
    }

    pub(super) fn has_calls(&self) -> bool {
        self.call_ids().next().is_some()
    }
}
