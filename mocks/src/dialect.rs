//! The providers the mock imitates, and their error envelopes.

use serde_json::json;

use crate::playback::{JSON, Payload};

/// The provider a mock imitates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// DeepSeek's own API.
    #[default]
    DeepSeek,
    /// The OpenCode Go gateway in front of DeepSeek.
    ///
    /// It needs an `x-opencode-session` header and has its own error envelope. In chat it
    /// refuses a `reasoning` key on a message, and sends a cost frame on each side of `[DONE]`.
    ///
    /// The gateway's own errors and scripted ones are `{"type":"error","error":{"type","message"}}`,
    /// labelled as plain text. DeepSeek's refusals keep DeepSeek's envelope and message, without the
    /// prefix that the real gateway adds.
    OpenCodeGo,
}

impl Dialect {
    /// An error reply. Without a `kind`, its type is the one usual for the status.
    pub(crate) fn error(self, status: u16, kind: Option<&str>, message: &str) -> Payload {
        let content_type = match self {
            Self::DeepSeek => JSON,
            // The gateway doesn't label its errors as JSON.
            Self::OpenCodeGo => "text/plain;charset=UTF-8",
        };
        let body = self.envelope(status, kind, message);
        Payload::single(status, content_type, body.into())
    }

    pub(crate) fn envelope(self, status: u16, kind: Option<&str>, message: &str) -> String {
        match self {
            Self::DeepSeek => {
                let (usual, code) = deepseek_type_and_code(status);
                let kind = kind.unwrap_or(usual);
                json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
            }
            Self::OpenCodeGo => {
                let kind = kind.unwrap_or(go_type(status));
                json!({"type": "error", "error": {"type": kind, "message": message}})
            }
        }
        .to_string()
    }
}

fn deepseek_type_and_code(status: u16) -> (&'static str, &'static str) {
    const INVALID: &str = "invalid_request_error";
    match status {
        401 => ("authentication_error", INVALID),
        402 => ("unknown_error", INVALID),
        429 => ("rate_limit_error", INVALID),
        503 => ("service_unavailable_error", "service_unavailable_error"),
        500.. => ("server_error", "server_error"),
        _ => (INVALID, INVALID),
    }
}

fn go_type(status: u16) -> &'static str {
    match status {
        401 => "AuthError",
        403 => "RegionError",
        429 => "RateLimitError",
        _ => "error",
    }
}
