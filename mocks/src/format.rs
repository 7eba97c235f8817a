//! The wire formats, and the paths that choose them.

use crate::refusal::Refusal;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Chat,
    Messages,
    Responses,
}

/// How the paths of each format end.
const PATHS: [(&str, Format); 4] = [
    ("/chat/completions", Format::Chat),
    ("/v1/messages", Format::Messages),
    ("/anthropic/messages", Format::Messages),
    ("/responses", Format::Responses),
];

impl Format {
    pub(crate) fn of(route: &str) -> Result<Self, Refusal> {
        if let Some((_, format)) = PATHS.iter().find(|(end, _)| route.ends_with(end)) {
            return Ok(*format);
        }
        let paths = PATHS.map(|(end, _)| end).join(" or ");
        let message = format!("The mock serves only paths that end in {paths}");
        Err(Refusal::gateway(404, message))
    }

    /// Whether the key may come as `x-api-key`, and not only as a bearer.
    pub(crate) fn takes_api_key(self) -> bool {
        self == Self::Messages
    }
}
