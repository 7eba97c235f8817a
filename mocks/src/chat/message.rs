//! One chat message, and what DeepSeek refuses in it.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    dialect::Dialect,
    history::Entry,
    image::{self, Detail},
    json::{TextOr, present, wrong_shape},
    refusal::{Refusal, refuse_if},
};

const EMPTY_ASSISTANT: &str = "Invalid assistant message: content or tool_calls must be set";

#[derive(Deserialize)]
pub(super) struct Message {
    role: Role,
    content: Option<TextOr<Part>>,
    name: Option<String>,
    tool_call_id: Option<String>,
    tool_calls: Option<Vec<Call>>,
    prefix: Option<bool>,
    #[serde(default, deserialize_with = "present")]
    reasoning_content: Option<Option<String>>,
    #[serde(default, deserialize_with = "present")]
    reasoning: Option<IgnoredAny>,
}

// In DeepSeek's order, so that serde's error for `developer` is DeepSeek's word for word.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    System,
    User,
    Assistant,
    Tool,
    LatestReminder,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text {
        text: String,
    },
    ImageUrl {
        image_url: ImageUrl,
    },
    File {
        file_id: Option<String>,
        file_data: Option<String>,
        filename: Option<String>,
    },
}

#[derive(Deserialize)]
struct ImageUrl {
    url: String,
    detail: Option<Detail>,
}

#[derive(Deserialize)]
struct Call {
    id: String,
    r#type: CallType,
    function: Called,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum CallType {
    Function,
}

#[derive(Deserialize)]
struct Called {
    name: String,
    arguments: String,
}

impl Message {
    pub(super) fn check(&self, index: usize, dialect: Dialect, flash: bool) -> Result<(), Refusal> {
        let misshapen = |fault| Err(wrong_shape(format!("messages[{index}]: {fault}")));
        match (self.role, &self.content) {
            (Role::Assistant, _) => self.check_assistant(index, dialect)?,
            (_, None) => return misshapen("content should be a string or a list"),
            (Role::LatestReminder, Some(TextOr::List(_))) => {
                return misshapen("content should be a string");
            }
            _ => {}
        }
        if flash {
            self.check_images()?;
        }
        Ok(())
    }

    fn check_assistant(&self, index: usize, dialect: Dialect) -> Result<(), Refusal> {
        if self.reasoning.is_some() {
            if self.reasoning_content.is_some() {
                return Err(wrong_shape(format!(
                    "messages[{index}]: duplicate field `reasoning_content`"
                )));
            }
            if dialect == Dialect::OpenCodeGo {
                let message = format!("messages[{index}]: the `reasoning` field is not permitted");
                return Err(Refusal::gateway(400, message));
            }
        }
        if self.tool_calls.as_ref().is_some_and(Vec::is_empty) {
            return Err(Refusal::upstream(format!(
                "Invalid 'messages[{index}].tool_calls': empty array. Expected an array with \
                 minimum length 1, but got an empty array instead."
            )));
        }
        refuse_if(
            self.content.is_none() && self.tool_calls.is_none(),
            EMPTY_ASSISTANT,
        )
    }

    fn check_images(&self) -> Result<(), Refusal> {
        for part in self.content.iter().flat_map(TextOr::list) {
            match part {
                Part::Text { .. } => continue,
                Part::ImageUrl { image_url } => image::url(&image_url.url)?,
                Part::File {
                    file_id, file_data, ..
                } => {
                    refuse_if(file_id.is_some(), image::FILE_ID)?;
                    image::data_url(file_data.as_deref().unwrap_or_default())?;
                }
            }
            refuse_if(self.role == Role::Assistant, image::FROM_ASSISTANT)?;
        }
        Ok(())
    }

    pub(super) fn entry(&self) -> Entry<'_> {
        match self.role {
            Role::User => Entry::User,
            Role::Assistant => Entry::Assistant {
                reasoned: matches!(self.reasoning_content, Some(Some(_))),
                calls: self
                    .tool_calls
                    .iter()
                    .flatten()
                    .map(|call| &*call.id)
                    .collect(),
            },
            Role::Tool => Entry::Result(self.tool_call_id.as_deref()),
            Role::System | Role::LatestReminder => Entry::Other,
        }
    }

    /// Whether the model is to continue this message.
    pub(super) fn is_prefix(&self) -> bool {
        self.role == Role::Assistant && self.prefix == Some(true)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let parts = self.content.iter().flat_map(TextOr::list);
        let texts = parts.filter_map(|part| match part {
            Part::Text { text } => Some(text.as_str()),
            Part::ImageUrl { .. } | Part::File { .. } => None,
        });
        texts.chain(self.content.as_ref().and_then(TextOr::text))
    }
}
