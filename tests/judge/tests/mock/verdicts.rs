//! Asks the converter, and the mock, whether a request is acceptable.

use deepseek_recipe::{
    anthropic::MessagesRequest,
    openai::{ChatCompletionRequest, ResponsesRequest},
    request::{
        ConversionOptions, ModelVersion, ProtocolRequest, ReasoningContentBehavior,
        WebSearchBehavior,
    },
};
use dsh_mimic_judge::Format;
use dsh_mimic_mock::{MockProvider, MockReply, ReasoningRule};
use serde::de::DeserializeOwned;

pub const PRO: &str = "deepseek-v4-pro";
pub const FLASH: &str = "deepseek-flash";

/// A refusal holds its reason.
pub type Verdict = Result<(), String>;

pub fn converter(format: Format, body: &str) -> Verdict {
    match format {
        Format::Chat => convert::<ChatCompletionRequest>(body),
        Format::Messages => convert::<MessagesRequest>(body),
        Format::Responses => convert::<ResponsesRequest>(body),
    }
}

fn convert<R: ProtocolRequest + DeserializeOwned>(body: &str) -> Verdict {
    let options = ConversionOptions::new()
        .with_model_alias(PRO, ModelVersion::DeepseekV4Pro)
        .with_model_alias(FLASH, ModelVersion::DeepseekV41Flash)
        .with_reasoning_content_behavior(ReasoningContentBehavior::Reject)
        .with_messages_web_search(WebSearchBehavior::Drop);
    let request: R = serde_json::from_str(body).map_err(|error| error.to_string())?;
    request
        .convert(options)
        .map(drop)
        .map_err(|error| error.to_string())
}

pub struct Mock {
    server: MockProvider,
    base: &'static str,
    client: reqwest::Client,
}

impl Mock {
    pub async fn start(rule: ReasoningRule) -> Self {
        let builder = MockProvider::builder()
            .with_reasoning_rule(rule)
            .with_responder(|_| MockReply::tool_call("bash", "{}"))
            .without_recording();
        Self {
            server: builder.start().await.unwrap(),
            base: "",
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    /// Sends to the base URL at which chat enforces `strict`, as the converter always does.
    pub fn under_beta(self) -> Self {
        Self {
            base: "/beta",
            ..self
        }
    }

    /// The reply's body, as an error if it is a refusal.
    pub async fn send(&self, format: Format, body: &str) -> Result<String, String> {
        let request = self.client.post(format!(
            "{}{}{}",
            self.server.url(),
            self.base,
            format.path()
        ));
        let reply = request.body(body.to_owned()).send().await.unwrap();
        match (reply.status().as_u16(), reply.text().await.unwrap()) {
            (200, text) => Ok(text),
            (400, text) => Err(text),
            other => panic!("{other:?}"),
        }
    }

    pub async fn verdict(&self, format: Format, body: &str) -> Verdict {
        self.send(format, body).await.map(drop)
    }
}
