//! Typed messages. They serialize as the wire carries them, which is also how a chat is saved.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

use crate::{ToolCall, names::named};

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The caller's instructions.
    System,
    /// The person, or the agent on their behalf.
    User,
    /// The model.
    Assistant,
    /// A tool's result.
    Tool,
}

named!(Role, "role", {
    System => "system",
    User => "user",
    Assistant => "assistant",
    Tool => "tool",
});

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    role: Role,
    content: Option<Content>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "wire_calls")]
    tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<String>,
    /// Keys from a saved file or a reply that we have no type for. They are sent and saved again.
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a message's content as a string or a list of parts"
)]
enum Content {
    Text(String),
    Parts(Vec<serde_json::Value>),
}

impl Message {
    fn new(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            content: Some(Content::Text(text.into())),
            reasoning_content: None,
            tool_calls: Vec::new(),
            tool_call_id: None,
            other: serde_json::Map::new(),
        }
    }

    /// Instructions for the model.
    pub fn system(text: impl Into<String>) -> Self {
        Self::new(Role::System, text)
    }

    /// What the person says.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new(Role::User, text)
    }

    /// An earlier turn of the model's. [`Reply::to_message`](super::Reply::to_message) makes one
    /// from a reply.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::new(Role::Assistant, text)
    }

    /// The result of the call with this id.
    pub fn tool_result(call_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            tool_call_id: Some(call_id.into()),
            ..Self::new(Role::Tool, text)
        }
    }

    /// Adds an image by its URL. DeepSeek takes images in user messages, on Flash only.
    pub fn with_image_url(mut self, url: impl Into<String>) -> Self {
        let mut parts = match self.content {
            Some(Content::Parts(parts)) => parts,
            Some(Content::Text(text)) if !text.is_empty() => {
                vec![serde_json::json!({"type": "text", "text": text})]
            }
            _ => Vec::new(),
        };
        parts.push(serde_json::json!({"type": "image_url", "image_url": {"url": url.into()}}));
        self.content = Some(Content::Parts(parts));
        self
    }

    /// Adds an image by its bytes and a media type such as `image/png`.
    pub fn with_image(self, media_type: &str, bytes: &[u8]) -> Self {
        self.with_image_url(format!(
            "data:{media_type};base64,{}",
            BASE64_STANDARD.encode(bytes)
        ))
    }

    /// Sets the reasoning of an assistant message.
    pub fn with_reasoning(mut self, reasoning: impl Into<String>) -> Self {
        self.reasoning_content = Some(reasoning.into());
        self
    }

    /// Sets the calls of an assistant message.
    pub fn with_tool_calls(mut self, calls: impl IntoIterator<Item = ToolCall>) -> Self {
        self.tool_calls = calls.into_iter().collect();
        self
    }

    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(super) fn replace_call(&mut self, old: &ToolCall, new: ToolCall) {
        if let Some(call) = self.tool_calls.iter_mut().find(|call| *call == old) {
            *call = new;
        }
    }

    pub(super) fn with_other(mut self, fields: serde_json::Map<String, serde_json::Value>) -> Self {
        self.other = fields;
        self
    }

    /// Who it is from.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Its text, parts joined by newlines.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.content {
            Some(Content::Text(text)) => Cow::Borrowed(text),
            Some(Content::Parts(parts)) => {
                let texts: Vec<_> = parts
                    .iter()
                    .filter_map(|part| part["text"].as_str())
                    .collect();
                Cow::Owned(texts.join("\n"))
            }
            None => Cow::Borrowed(""),
        }
    }

    /// The reasoning of an assistant message.
    pub fn reasoning(&self) -> Option<&str> {
        self.reasoning_content.as_deref()
    }

    /// The calls of an assistant message.
    pub fn tool_calls(&self) -> &[ToolCall] {
        &self.tool_calls
    }

    /// The call that a tool result answers.
    pub fn tool_call_id(&self) -> Option<&str> {
        self.tool_call_id.as_deref()
    }
}

/// Plain text is the user's.
impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::user(text)
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::user(text)
    }
}

mod wire_calls {
    use std::borrow::Cow;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::ToolCall;

    #[derive(Serialize, Deserialize)]
    #[serde(tag = "type", rename = "function")]
    struct Call<'a> {
        id: Cow<'a, str>,
        function: Function<'a>,
    }

    #[derive(Serialize, Deserialize)]
    struct Function<'a> {
        name: Cow<'a, str>,
        arguments: Cow<'a, str>,
    }

    pub(super) fn serialize<S: Serializer>(calls: &[ToolCall], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(calls.iter().map(|call| Call {
            id: call.id().into(),
            function: Function {
                name: call.name().into(),
                arguments: call.arguments().into(),
            },
        }))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<ToolCall>, D::Error> {
        let calls = Option::<Vec<Call<'_>>>::deserialize(from)?
            .into_iter()
            .flatten();
        Ok(calls
            .map(|call| ToolCall::new(call.id, call.function.name, call.function.arguments))
            .collect())
    }
}
