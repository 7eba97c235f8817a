//! The parts of a reply, independent of its API format.

use std::borrow::Cow;

use super::Usage;
use crate::wire::json::{Object, Raw};

#[derive(Debug)]
pub(crate) enum Part<'a> {
    Reasoning(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// All of the reasoning and text, repeated in a final event. Readers pass on only what the
    /// stream omitted.
    Recap {
        reasoning: String,
        text: String,
    },
    /// A piece of the model's refusal message.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    Refusal(Cow<'a, str>),
    Call(CallFragment<'a>),
    /// A call of a kind that is not read, such as a search for tools, which the caller must answer.
    UnreadCall,
    /// A list that the provider wants back on this message in later requests.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    PassBack {
        field: PassBackField,
        list: Raw<'a>,
        /// Whether it is all of the field, and not a piece from a stream.
        is_whole: bool,
    },
    /// The block with this index is whole.
    BlockEnd(u64),
    Usage(Usage),
    Finish(Finish),
    Error(ApiError),
    /// The provider's end-of-stream marker.
    Done,
}

impl<'a> Part<'a> {
    pub(crate) fn reasoning(raw: Raw<'a>) -> Option<Self> {
        filled(raw).map(Self::Reasoning)
    }

    pub(crate) fn text(raw: Raw<'a>) -> Option<Self> {
        filled(raw).map(Self::Text)
    }

    pub(crate) fn refusal(raw: Raw<'a>) -> Option<Self> {
        filled(raw).map(Self::Refusal)
    }

    /// Whether the model wrote it.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub(crate) fn is_output(&self) -> bool {
        matches!(
            self,
            Self::Reasoning(_)
                | Self::Text(_)
                | Self::Refusal(_)
                | Self::Call(_)
                | Self::PassBack { .. }
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum PassBackField {
    /// OpenRouter's signed or encrypted reasoning.
    ReasoningDetails,
    /// The steps of DeepSeek's own web tools.
    ServerToolCalls,
}

fn filled(raw: Raw<'_>) -> Option<Cow<'_, str>> {
    raw.text().filter(|text| !text.is_empty())
}

/// A piece of a tool call. Its values are slices of the event, so they can be spliced.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallFragment<'a> {
    pub(crate) index: Option<u64>,
    pub(crate) id: Option<Raw<'a>>,
    pub(crate) name: Option<Raw<'a>>,
    /// A string with more of the arguments' text, or the arguments themselves. It may be null.
    pub(crate) arguments: Option<Raw<'a>>,
    pub(crate) extent: Extent,
    /// Whether it calls a custom or namespaced tool, which differs from a plain function of the
    /// same name.
    pub(crate) is_special: bool,
    /// Whether its event also holds other choices, which are not read.
    pub(crate) has_other_choices: bool,
}

/// How much of a call's arguments a fragment holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The next piece.
    #[default]
    Piece,
    /// No arguments: this fragment opens the call, and they follow in later events.
    Opening,
    /// All of the arguments, replacing any earlier pieces.
    Restated,
}

impl<'a> CallFragment<'a> {
    pub(crate) fn id(&self) -> Option<Cow<'a, str>> {
        self.id.and_then(filled)
    }

    pub(crate) fn name(&self) -> Option<Cow<'a, str>> {
        self.name.and_then(filled)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Finish {
    Stop,
    /// One of the caller's stop sequences matched. Only some formats report that.
    StopSequence,
    ToolCalls,
    Length,
    Other(String),
}

impl Finish {
    /// The reply ended without the reason that its format requires.
    pub(crate) fn unstated() -> Self {
        Self::Other("none".into())
    }
}

/// An error that a provider sent, as a response's body or inside a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApiError {
    pub(crate) message: String,
    /// Its `type` and `code`, where they are words, and OpenRouter's `metadata.reason`.
    pub(crate) labels: Vec<String>,
    /// Its `code`, where that is an HTTP status.
    pub(crate) status: Option<u16>,
    /// OpenRouter's `metadata.error_type`.
    pub(crate) class: Option<String>,
}

impl ApiError {
    /// From an error's whole body, in any provider's envelope or in none.
    pub fn from_body(body: &str) -> Self {
        Self::from_envelope(body, Self::read)
    }

    /// What the provider said. It may quote the key: see
    /// [`Endpoint::redact`](crate::provider::Endpoint::redact).
    pub fn message(&self) -> &str {
        &self.message
    }

    fn from_envelope(body: &str, read: fn(Raw<'_>) -> Self) -> Self {
        let body = body.trim_start_matches('\u{feff}').trim();
        let envelope = Object::parse(body).unwrap_or_default();
        match ["error", "message", "detail"]
            .into_iter()
            .find_map(|key| envelope.get(key))
        {
            Some(error) => read(error),
            None => Self {
                message: body.to_owned(),
                ..Self::default()
            },
        }
    }

    /// An error object. OpenRouter's own message is generic, and the cause is in `metadata`.
    pub(crate) fn read(raw: Raw<'_>) -> Self {
        let mut error = Self::read_fields(raw);
        let Some(metadata) = raw.object().and_then(|fields| fields.object("metadata")) else {
            return error;
        };
        error.class = metadata.text("error_type").map(Cow::into_owned);
        error
            .labels
            .extend(metadata.text("reason").map(Cow::into_owned));
        if let Some(host) = metadata.text("provider_name") {
            error.message += &format!(" ({host})");
        }
        if let Some(cause) = metadata.get("raw") {
            let body = cause.text().unwrap_or(Cow::Borrowed(cause.0));
            let cause = Self::from_envelope(&body, Self::read_fields);
            error.message += &format!(": {}", cause.message);
            error.labels.extend(cause.labels);
        }
        error
    }

    fn read_fields(raw: Raw<'_>) -> Self {
        let fields = raw.object().unwrap_or_default();
        let message = fields.text("message").or_else(|| raw.text());
        let labels = ["type", "code"]
            .into_iter()
            .filter_map(|key| fields.text(key));
        let code = fields
            .get("code")
            .map(|code| code.escaped().unwrap_or(code.0));
        Self {
            message: message.unwrap_or(Cow::Borrowed(raw.0)).into(),
            labels: labels.map(Cow::into_owned).collect(),
            status: code
                .and_then(|code| code.parse().ok())
                .filter(|code| (400..600).contains(code)),
            class: None,
        }
    }
}
