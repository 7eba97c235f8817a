//! Failures that async-openai can't parse as the provider sends them.

use std::time::Duration;

use async_openai::error::{ApiErrorResponse, OpenAIError, WrappedError};
use dsh_mimic::{Conversation, Provider};
use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use super::openai::attached;
use crate::support::MODEL;

const FINISH_REASONS: [&str; 2] = ["insufficient_system_resource", "aborted"];

async fn ask(mock: &MockProvider, is_streamed: bool) -> Result<(), OpenAIError> {
    let client = attached(mock, Provider::OpenRouter, &Conversation::new());
    let messages = json!([{"role": "user", "content": "hi"}]);
    let request = json!({"model": MODEL, "messages": messages, "stream": is_streamed});
    let request: async_openai::types::chat::CreateChatCompletionRequest =
        serde_json::from_value(request).unwrap();
    if is_streamed {
        let stream = client.chat().create_stream(request).await?;
        stream.try_collect::<Vec<_>>().await.map(drop)
    } else {
        client.chat().create(request).await.map(drop)
    }
}

async fn refusal(reply: MockReply, is_streamed: bool) -> ApiErrorResponse {
    let mock = MockProvider::start([reply]).await.unwrap();
    match ask(&mock, is_streamed).await {
        Err(OpenAIError::ApiError(error)) => error,
        other => panic!("{other:?}"),
    }
}

fn numeric(status: u16, code: u16, metadata: Value) -> MockReply {
    let body = json!({"error": {"code": code, "message": "Refused", "metadata": metadata}});
    MockReply::raw(status, "application/json", body.to_string())
}

#[tokio::test]
async fn a_numeric_code_gives_the_real_cause() {
    for status in [400, 200] {
        let reply = numeric(status, 400, json!({"raw": "too long"}));
        let error = refusal(reply, false).await;
        assert_eq!(error.status_code, 400);
        assert_eq!(error.api_error.message, "Refused: too long");
        assert_eq!(error.api_error.code.as_deref(), Some("400"));
    }
}

#[tokio::test]
async fn a_failure_that_can_pass_is_retried() {
    let mut failures = vec![
        numeric(429, 429, json!({})),
        numeric(200, 502, json!({})),
        numeric(402, 402, json!({"reason": "in_flight_budget_exhausted"})),
    ];
    failures.extend(FINISH_REASONS.map(|reason| MockReply::empty().with_finish_reason(reason)));
    for failure in failures {
        for is_streamed in [false, true] {
            let script = [failure.clone(), MockReply::text("Done.")];
            let mock = MockProvider::start(script).await.unwrap();
            ask(&mock, is_streamed).await.unwrap();
            mock.verify();
        }
    }
}

#[tokio::test]
async fn a_finish_reason_that_lasts_is_named() {
    for reason in FINISH_REASONS {
        let reply = MockReply::text("Half").with_finish_reason(reason);
        let error = refusal(reply.times(4), false).await;
        assert_eq!(error.status_code, 503);
        assert!(error.api_error.message.contains(reason), "{error}");
    }
}

#[tokio::test]
async fn a_stream_that_fails_after_its_first_output_ends_in_openais_error_event() {
    let reply = MockReply::text("one two three").with_pace(Duration::from_millis(30));
    let script = [reply.with_finish_reason("aborted")];
    let mock = MockProvider::start(script).await.unwrap();
    let Err(OpenAIError::JSONDeserialize(_, event)) = ask(&mock, true).await else {
        panic!("the stream did not fail");
    };
    let event: WrappedError = serde_json::from_str(&event).unwrap();
    assert_eq!(event.error.code.as_deref(), Some("aborted"));
}
