//! One message of a Messages request, and what DeepSeek refuses in its blocks.

#![expect(dead_code, reason = "some fields are read only to check their types")]

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    history::Entry,
    image,
    json::{TextOr, wrong_shape},
    refusal::{Refusal, refuse_if},
    tools::Offered,
};

#[derive(Deserialize)]
pub(super) struct Message {
    role: Role,
    content: TextOr<Block>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    User,
    Assistant,
    System,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    Image {
        source: ImageSource,
    },
    Document {
        source: DocumentSource,
    },
    Thinking {
        thinking: String,
        signature: Option<String>,
    },
    ToolUse {
        id: String,
        name: String,
        input: IgnoredAny,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<TextOr<Block>>,
        is_error: Option<bool>,
    },
    ToolReference {
        tool_name: String,
    },
    ToolAddition {
        tool: Added,
    },
    ServerToolUse {
        id: String,
        name: String,
        input: IgnoredAny,
    },
    WebSearchToolResult {
        tool_use_id: String,
        content: IgnoredAny,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ImageSource {
    Base64 { media_type: MediaType, data: String },
    Url { url: String },
    File { file_id: String },
}

#[derive(Deserialize)]
enum MediaType {
    #[serde(rename = "image/jpeg", alias = "image/jpg")]
    Jpeg,
    #[serde(rename = "image/png")]
    Png,
    #[serde(rename = "image/gif")]
    Gif,
    #[serde(rename = "image/webp")]
    Webp,
}

#[derive(Deserialize)]
struct DocumentSource {
    media_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Added {
    ToolReference { name: String },
}

impl Message {
    pub(super) fn check(&self, tools: &[Offered], flash: bool) -> Result<(), Refusal> {
        let TextOr::List(blocks) = &self.content else {
            return Ok(());
        };
        refuse_if(
            blocks.is_empty() && self.role != Role::System,
            "all messages must have non-empty content",
        )?;
        for block in blocks {
            block.check_place(self.role)?;
            block.check(tools, flash)?;
            if flash && self.role == Role::Assistant {
                refuse_if(matches!(block, Block::Image { .. }), image::FROM_ASSISTANT)?;
            }
        }
        Ok(())
    }

    /// In the order that the model reads them, so content between a call and its result shows.
    pub(super) fn entries(&self, flash: bool) -> Vec<Entry<'_>> {
        let blocks = self.content.list();
        match self.role {
            Role::Assistant => assistant_entries(blocks),
            // Pro is shown a system message as the user's.
            Role::System if !flash && self.says_something() => vec![Entry::User],
            Role::System => vec![Entry::Other],
            Role::User if blocks.is_empty() => vec![Entry::User],
            Role::User => {
                let entries = blocks.iter().map(|block| match block {
                    Block::ToolResult { tool_use_id, .. } => Entry::Result(Some(tool_use_id)),
                    _ => Entry::User,
                });
                // No later message can answer the same calls.
                entries.chain([Entry::Other]).collect()
            }
        }
    }

    fn says_something(&self) -> bool {
        let shown: Vec<_> = self
            .content
            .list()
            .iter()
            .filter(|block| block.is_shown())
            .collect();
        match shown[..] {
            [] => self.content.text().is_some_and(|text| !text.is_empty()),
            [Block::Text { text }] => !text.is_empty(),
            _ => true,
        }
    }
}

fn assistant_entries(blocks: &[Block]) -> Vec<Entry<'_>> {
    let (mut calls, mut reasoned, mut interrupted) = (Vec::new(), false, false);
    for block in blocks {
        match block {
            Block::Thinking { .. } => reasoned = true,
            Block::ToolUse { id, .. } => calls.push(id.as_str()),
            _ => interrupted |= block.is_shown() && !calls.is_empty(),
        }
    }
    let mut entries = vec![Entry::Assistant { reasoned, calls }];
    entries.extend(interrupted.then_some(Entry::Other));
    entries
}

impl Block {
    /// Whether it is text to the model, or stands among the text.
    fn is_shown(&self) -> bool {
        matches!(
            self,
            Self::Text { .. } | Self::Image { .. } | Self::Document { .. }
        )
    }

    fn check_place(&self, role: Role) -> Result<(), Refusal> {
        let (place, fault) = match self {
            Self::Text { .. } | Self::Image { .. } | Self::Document { .. } => return Ok(()),
            Self::ToolReference { .. } => {
                return Err(wrong_shape("`tool_reference` outside a `tool_result`"));
            }
            Self::Thinking { .. } => (
                Role::Assistant,
                "thinking blocks may only be in `assistant` messages",
            ),
            Self::ToolUse { .. } | Self::ServerToolUse { .. } => (
                Role::Assistant,
                "`tool_use` blocks can only be in `assistant` messages",
            ),
            Self::WebSearchToolResult { .. } => (
                Role::Assistant,
                "`web_search_tool_result` blocks can only be in `assistant` messages",
            ),
            Self::ToolResult { .. } => (
                Role::User,
                "`tool_result` blocks can only be in `user` messages",
            ),
            Self::ToolAddition { .. } => (
                Role::System,
                "`tool_addition` blocks can only be in `system` messages",
            ),
        };
        refuse_if(role != place, fault)
    }

    fn check(&self, tools: &[Offered], flash: bool) -> Result<(), Refusal> {
        match self {
            Self::Image { source } if flash => match source {
                ImageSource::Base64 { data, .. } => image::padded_base64(data),
                ImageSource::Url { url } => image::link(url),
                ImageSource::File { .. } => Err(Refusal::upstream(image::FILE_ID)),
            },
            Self::ToolReference { tool_name: name }
            | Self::ToolAddition {
                tool: Added::ToolReference { name },
            } => refuse_if(
                !tools.iter().any(|tool| tool.name == *name),
                &format!("tool reference '{name}' not found in available tools"),
            ),
            Self::ToolResult {
                content: Some(content),
                ..
            } => {
                for inner in content.list() {
                    if !inner.is_shown() && !matches!(inner, Self::ToolReference { .. }) {
                        return Err(wrong_shape(
                            "a `tool_result` holds a block of the wrong type",
                        ));
                    }
                    inner.check(tools, flash)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
