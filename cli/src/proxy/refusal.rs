//! The proxy's own errors, in the shape of the API that was called.

use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use serde_json::json;

const RETRY_AFTER_SECONDS: u16 = 5;

pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) message: String,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
        }
    }

    pub(super) fn into_response(self, path: &str) -> Response {
        let kind = match self.status {
            StatusCode::UNAUTHORIZED => "authentication_error",
            StatusCode::FORBIDDEN => "permission_error",
            StatusCode::REQUEST_TIMEOUT => "timeout_error",
            StatusCode::SERVICE_UNAVAILABLE => "overloaded_error",
            StatusCode::BAD_GATEWAY => "api_error",
            StatusCode::PAYLOAD_TOO_LARGE => "request_too_large",
            _ => "invalid_request_error",
        };
        let message = format!("dsh-mimic: {}", self.message);
        let body = if is_messages(path) {
            json!({"type": "error", "error": {"type": kind, "message": message}})
        } else {
            json!({"error": {"message": message, "type": kind, "param": null, "code": kind}})
        };
        let mut response = (
            self.status,
            [(header::CONTENT_TYPE, "application/json")],
            body.to_string(),
        )
            .into_response();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, RETRY_AFTER_SECONDS.into());
        }
        response
    }
}

/// The Messages endpoint and those under it. What comes before `/messages` may be in the upstream.
fn is_messages(path: &str) -> bool {
    path.starts_with("/messages")
        || path.contains("/v1/messages")
        || path.contains("/anthropic/messages")
}
