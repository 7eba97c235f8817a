//! From what a provider said to an error's class.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, header, response::Parts};

use super::{Error, ErrorKind};
use crate::{
    route::facts::Fault,
    wire::reply::{ApiError, BOM, Flaw, ReplyFailure},
};

/// An error status. The body is read as JSON whatever its content type says.
pub(super) fn status(response: &Parts, body: &[u8]) -> Error {
    let mut said = ApiError::from_body(&String::from_utf8_lossy(body));
    if response.status.is_redirection() {
        said.message = "redirects are not followed; use the final address as the base URL".into();
    } else if said.message.is_empty() {
        said.message = response.status.to_string();
    }
    let status = response.status.as_u16();
    api_error(Some(status), said).with_response(status, retry_after(&response.headers))
}

/// A reply that came with a success status.
pub(super) fn flaw(flaw: Flaw, start_of_body: &[u8]) -> Error {
    match flaw {
        Flaw::Error(said) => api_error(said.status, said),
        Flaw::Empty => Error::new(
            ErrorKind::EmptyReply,
            "the model gave no text and no tool call",
        ),
        Flaw::OutOfTokens => Error::new(
            ErrorKind::EmptyReply,
            "the output limit was reached before any text or whole tool call; raise max_tokens",
        )
        .with_can_pass(false),
        Flaw::Stopped(reason) => {
            let kind = match reason.as_str() {
                "content_filter" | "refusal" => ErrorKind::Filtered,
                "insufficient_system_resource" | "aborted" | "error" => ErrorKind::Server,
                _ => ErrorKind::InvalidReply,
            };
            Error::new(
                kind,
                format!("the reply ended with the finish reason `{reason}`"),
            )
        }
        Flaw::Malformed => {
            let start = String::from_utf8_lossy(start_of_body);
            Error::new(
                ErrorKind::InvalidReply,
                format!("it is no chat completion; it starts: {}", start.trim()),
            )
        }
        Flaw::TooLarge => Error::new(
            ErrorKind::InvalidReply,
            "a stream event or an unstreamed reply is over the limit of 16 MiB",
        ),
    }
}

/// With no stated class the status decides first: DeepSeek's `code` is the same for most, and its 429 says "balance".
fn api_error(status: Option<u16>, said: ApiError) -> Error {
    if said
        .labels
        .iter()
        .any(|label| label == ReplyFailure::DEAD_REPLY)
    {
        return Error::new(ErrorKind::EmptyReply, said.message).with_can_pass(false);
    }
    if said.is_balance_held() {
        return Error::new(ErrorKind::RateLimit, said.message).with_can_pass(true);
    }
    let tells = |fault: Fault| fault.is_told_by(&said.labels, &said.message);
    let stated = said.class.as_deref().and_then(stated_kind);
    let kind = stated.unwrap_or_else(|| match status {
        // A gateway may answer 401 for more than a bad key.
        Some(401) | None if tells(Fault::NoBalance) => ErrorKind::NoBalance,
        Some(401) if tells(Fault::UnknownModel) => ErrorKind::BadRequest,
        Some(401) => ErrorKind::BadKey,
        Some(402) => ErrorKind::NoBalance,
        Some(408) => ErrorKind::Timeout,
        Some(413) => ErrorKind::ContextTooLong,
        Some(429) => ErrorKind::RateLimit,
        Some(500..) => ErrorKind::Server,
        _ if tells(Fault::RegionOptIn) => ErrorKind::RegionOptIn,
        _ if tells(Fault::ContextTooLong) => ErrorKind::ContextTooLong,
        _ if tells(Fault::Filtered) => ErrorKind::Filtered,
        Some(_) => ErrorKind::BadRequest,
        None => ErrorKind::Server,
    });
    let can_pass = matches!(
        kind,
        ErrorKind::Timeout | ErrorKind::RateLimit | ErrorKind::Server
    );
    Error::new(kind, said.message).with_can_pass(can_pass)
}

/// OpenRouter's class of an error. Vague ones, such as `invalid_request`, are left to the status.
fn stated_kind(class: &str) -> Option<ErrorKind> {
    Some(match class {
        "authentication" => ErrorKind::BadKey,
        "payment_required" => ErrorKind::NoBalance,
        "rate_limit_exceeded" => ErrorKind::RateLimit,
        "context_length_exceeded" | "payload_too_large" => ErrorKind::ContextTooLong,
        "content_policy_violation" | "refusal" => ErrorKind::Filtered,
        "provider_overloaded" | "provider_unavailable" | "server" => ErrorKind::Server,
        "timeout" => ErrorKind::Timeout,
        "invalid_prompt" | "max_tokens_exceeded" | "token_limit_exceeded" | "string_too_long" => {
            ErrorKind::BadRequest
        }
        _ => return None,
    })
}

/// A body that ended with no verdict: a reply that was cut, or never one, such as a login page.
pub(super) fn unfinished(start_of_body: &[u8]) -> Error {
    let start = start_of_body
        .strip_prefix(BOM)
        .unwrap_or(start_of_body)
        .trim_ascii_start();
    let openings: [&[u8]; 6] = [b"{", b":", b"data", b"event", b"id", b"retry"];
    if openings
        .iter()
        .any(|opening| start.starts_with(opening) || opening.starts_with(start))
    {
        Error::new(ErrorKind::CutStream, "the body ended before the reply did")
    } else {
        flaw(Flaw::Malformed, start)
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}
