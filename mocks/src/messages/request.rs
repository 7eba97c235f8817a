//! The parts of a Messages request that decide its fate. Unknown fields and blocks are ignored.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor, value::SeqAccessDeserializer},
};

use crate::json::Tagged;

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) max_tokens: i64,
    pub(super) stream: Option<bool>,
    pub(super) tools: Option<Vec<Tool>>,
    pub(super) tool_choice: Option<Tagged>,
    thinking: Option<Tagged>,
}

/// Read only so that a tool with no name, as a chat-shaped one has none, is refused.
#[derive(Deserialize)]
pub(super) struct Tool {
    #[serde(rename = "name")]
    _name: String,
}

#[derive(Deserialize)]
pub(super) struct Message {
    pub(super) role: Role,
    #[serde(deserialize_with = "content")]
    pub(super) content: Vec<Block>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    User,
    Assistant,
    System,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Block {
    Thinking {
        #[serde(rename = "thinking")]
        _text: String,
    },
    ToolUse {
        id: String,
    },
    ToolResult {
        tool_use_id: String,
    },
    #[serde(other)]
    Other,
}

impl Request {
    pub(super) fn thinks(&self) -> bool {
        self.thinking
            .as_ref()
            .is_none_or(|thinking| thinking.kind != "disabled")
    }
}

/// A string is one text block. An untagged enum would lose which block is wrong, and why.
fn content<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Block>, D::Error> {
    struct Content;

    impl<'de> Visitor<'de> for Content {
        type Value = Vec<Block>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string or a list of blocks")
        }

        fn visit_str<E: Error>(self, _: &str) -> Result<Self::Value, E> {
            Ok(vec![Block::Other])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(blocks))
        }
    }

    from.deserialize_any(Content)
}
