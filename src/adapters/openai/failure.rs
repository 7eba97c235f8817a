//! A provider's failures, in the one form that async-openai parses and retries.

use async_openai::error::WrappedError;
use http::{HeaderValue, Response, StatusCode, header, response::Parts};
use reqwest::Body;
use serde_json::json;

use crate::wire::reply::{self, ApiError, Flaw};

pub(super) struct Failure {
    status: StatusCode,
    message: String,
    kind: Option<String>,
    code: String,
}

impl Failure {
    /// `None` for a flaw that async-openai can show by itself.
    pub(super) fn of_flaw(flaw: &Flaw) -> Option<Self> {
        match flaw {
            Flaw::Error(error) => Some(Self::of_error(error, status_inside_reply(error))),
            Flaw::Stopped(reason) => {
                let is_fault = matches!(
                    &**reason,
                    "insufficient_system_resource" | "aborted" | "error"
                );
                is_fault.then(|| Self {
                    status: StatusCode::SERVICE_UNAVAILABLE,
                    message: format!("the reply ended with the finish reason `{reason}`"),
                    kind: Some("server_error".into()),
                    code: reason.clone(),
                })
            }
            Flaw::Empty | Flaw::OutOfTokens | Flaw::Malformed | Flaw::TooLarge => None,
        }
    }

    fn of_error(error: &ApiError, status: StatusCode) -> Self {
        Self {
            status: if error.is_balance_held() {
                StatusCode::TOO_MANY_REQUESTS
            } else {
                status
            },
            message: error.message.clone(),
            kind: error.class.as_ref().or(error.labels.first()).cloned(),
            code: error
                .labels
                .last()
                .map_or(status.as_str(), String::as_str)
                .into(),
        }
    }

    pub(super) fn to_json(&self) -> String {
        json!({"error": {"message": self.message, "type": self.kind, "code": self.code}})
            .to_string()
    }

    /// In place of the response that had this head.
    pub(super) fn into_response(self, mut head: Parts) -> Response<Body> {
        head.status = self.status;
        head.headers.remove(header::CONTENT_LENGTH);
        let json = HeaderValue::from_static("application/json");
        head.headers.insert(header::CONTENT_TYPE, json);
        Response::from_parts(head, self.to_json().into())
    }
}

fn status_inside_reply(error: &ApiError) -> StatusCode {
    let stated = error.status.and_then(|status| status.try_into().ok());
    // The layer has already asked again after a dead reply.
    let is_dead = error
        .labels
        .iter()
        .any(|label| label == reply::ReplyFailure::DEAD_REPLY);
    if is_dead || error.blames_account(None) {
        stated.unwrap_or(StatusCode::BAD_REQUEST)
    } else {
        stated.unwrap_or(StatusCode::BAD_GATEWAY)
    }
}

/// Rewrites a 4xx response's body, unless async-openai can parse it.
pub(super) async fn mend_refusal(response: Response<Body>) -> reqwest::Result<Response<Body>> {
    let (head, body) = response.into_parts();
    let body = reqwest::Response::from(Response::new(body)).bytes().await?;
    match std::str::from_utf8(&body) {
        Ok(text) if serde_json::from_str::<WrappedError>(text).is_err() => {
            Ok(Failure::of_error(&ApiError::from_body(text), head.status).into_response(head))
        }
        _ => Ok(Response::from_parts(head, body.into())),
    }
}
