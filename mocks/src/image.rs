//! The images that Flash refuses. Pro reads none, so it refuses none.

use serde::Deserialize;

use crate::refusal::{Refusal, refuse_if};

pub(crate) const FROM_ASSISTANT: &str = "Image in assistant message is unsupported";
pub(crate) const FILE_ID: &str =
    "file_id is not supported. Pass the image as a base64 data url instead.";
const MAX_LINK_BYTES: usize = 8192;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Detail {
    Low,
    High,
    Original,
    Auto,
}

/// A link or a data URL.
pub(crate) fn url(url: &str) -> Result<(), Refusal> {
    if is_link(url) {
        link(url)
    } else {
        data_url(url)
    }
}

pub(crate) fn link(url: &str) -> Result<(), Refusal> {
    refuse_if(!is_link(url), "invalid url")?;
    refuse_if(url.len() > MAX_LINK_BYTES, "external link too long")
}

pub(crate) fn data_url(url: &str) -> Result<(), Refusal> {
    let parts = url
        .strip_prefix("data:")
        .and_then(|rest| rest.split_once(";base64,"));
    let (kind, data) = parts.ok_or_else(|| Refusal::upstream("Unsupported image_url format"))?;
    media_type(
        &kind
            .split(';')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase(),
    )?;
    base64(&data.replace(|c: char| c.is_ascii_whitespace(), ""))
}

fn media_type(kind: &str) -> Result<(), Refusal> {
    let known = matches!(
        kind.strip_prefix("image/"),
        Some("jpeg" | "jpg" | "png" | "gif" | "webp")
    );
    refuse_if(
        !known,
        "You have uploaded an unsupported image. Use webp, png, jpeg or gif.",
    )
}

/// Outside a data URL, the padding may not be left off.
pub(crate) fn padded_base64(data: &str) -> Result<(), Refusal> {
    refuse_if(
        !data.ends_with('=') && !data.len().is_multiple_of(4),
        "base64 decode error",
    )?;
    base64(data)
}

fn base64(data: &str) -> Result<(), Refusal> {
    let digits = data.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    refuse_if(
        digits.len() % 4 == 1 || !digits.bytes().all(is_digit),
        "Invalid base64 data",
    )
}

fn is_link(url: &str) -> bool {
    url.get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case("http"))
}
