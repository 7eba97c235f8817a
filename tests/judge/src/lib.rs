//! What DeepSeek's own converter and renderer make of a request. They are not the live server.

use std::sync::LazyLock;

use deepseek_recipe::{
    anthropic::MessagesRequest,
    openai::{ChatCompletionRequest, ResponsesRequest},
    request::{ConversionOptions, ModelVersion, ProtocolRequest, ReasoningContentBehavior},
};
use deepseek_recipe_encoding::{PromptEncoding, dsv4::DeepseekV4Encoding};
use serde::de::DeserializeOwned;

pub const MODEL: &str = "deepseek-v4-pro";
/// Only whether its requests are accepted is judged: they are rendered as V4 Pro's.
pub const FLASH: &str = "deepseek-flash";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Chat,
    Messages,
    Responses,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    /// Where DeepSeek serves it.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Messages => "/anthropic/v1/messages",
            Self::Responses => "/responses",
        }
    }

    /// What V4 Pro reads for this request, or why the converter refuses it.
    pub fn prompt(self, body: impl AsRef<[u8]>) -> Result<String, String> {
        match self {
            Self::Chat => render::<ChatCompletionRequest>(body.as_ref()),
            Self::Messages => render::<MessagesRequest>(body.as_ref()),
            Self::Responses => render::<ResponsesRequest>(body.as_ref()),
        }
    }
}

fn render<R: ProtocolRequest + DeserializeOwned>(body: &[u8]) -> Result<String, String> {
    static ENCODING: LazyLock<DeepseekV4Encoding> = LazyLock::new(DeepseekV4Encoding::new);
    let mut options = ConversionOptions::new()
        .with_model_alias(MODEL, ModelVersion::DeepseekV4Pro)
        .with_model_alias(FLASH, ModelVersion::DeepseekV41Flash);
    // As the API does. The converter's default would fill missing reasoning in.
    options.reasoning_content_behavior = ReasoningContentBehavior::Reject;
    let request: R = serde_json::from_slice(body).map_err(|error| error.to_string())?;
    let converted = request
        .convert(options)
        .map_err(|error| error.to_string())?;
    Ok(ENCODING.render_conversation(&converted.conversation).prompt)
}
