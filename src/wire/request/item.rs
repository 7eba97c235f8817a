//! One item of a request, independent of its API format.

use std::borrow::Cow;

use super::scan::Cursor;
use crate::wire::json::{Object, Raw};

/// What DeepSeek puts between text parts, in every format.
pub(crate) const BETWEEN_TEXTS: &str = "\n\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    /// A system or developer message.
    Instruction,
    UserText,
    /// What the model said, with no call.
    Answer,
    /// One or more calls, with whatever the model said beside them.
    Call,
    /// Written by the model, but neither answer nor call, such as a separate reasoning item.
    Aside,
    Result,
    Other,
}

impl ItemKind {
    pub(crate) fn is_models(self) -> bool {
        matches!(self, Self::Answer | Self::Call | Self::Aside)
    }

    pub(super) fn is_history(self) -> bool {
        self.is_models() || self == Self::Result
    }
}

#[derive(Debug)]
pub(crate) struct Item<'a> {
    pub(crate) kind: ItemKind,
    /// The whole value, as it was written.
    pub(crate) source: &'a str,
    /// Its parsed members, kept only if a repair will read them. Keeping them all would slow a long
    /// history.
    pub(in crate::wire) kept_fields: Option<Box<Object<'a>>>,
    pub(in crate::wire) content: Option<Raw<'a>>,
    /// The entries of a content that is a list.
    pub(in crate::wire) parts: Vec<ContentPart<'a>>,
}

#[derive(Debug)]
pub(in crate::wire) struct ContentPart<'a> {
    pub(in crate::wire) source: &'a str,
    pub(in crate::wire) fields: Object<'a>,
    /// Its string, if it is a text part.
    pub(super) text: Option<Raw<'a>>,
}

impl<'a> Item<'a> {
    /// All of its text, as the model reads it.
    pub(crate) fn text(&self) -> Cow<'a, str> {
        let text = self.content.and_then(Raw::text);
        text.unwrap_or_else(|| self.texts().join(BETWEEN_TEXTS).into())
    }

    /// Its string content, or each of its text parts.
    pub(crate) fn texts(&self) -> Vec<Cow<'a, str>> {
        let parts = self.parts.iter().filter_map(|part| part.text);
        parts.chain(self.content).filter_map(Raw::text).collect()
    }

    /// Whether it holds anything but text, such as an image.
    pub(crate) fn has_attachment(&self) -> bool {
        self.parts.iter().any(|part| part.text.is_none())
    }

    /// Its members: none where it is only its content, such as a bare task.
    pub(in crate::wire) fn fields(&self) -> Cow<'_, Object<'a>> {
        if let Some(fields) = &self.kept_fields {
            return Cow::Borrowed(fields);
        }
        // `Object::parse` would stop at each escape of a long text, in every item of a history.
        let mut fields = Object::default();
        Cursor::new(self.source).object(&mut fields, |cursor, _| cursor.value());
        Cow::Owned(fields)
    }

    pub(in crate::wire) fn parts_of_type(&self, kind: &str) -> impl Iterator<Item = &Object<'a>> {
        let all = self.parts.iter().map(|part| &part.fields);
        all.filter(move |fields| fields.has_type(kind))
    }

    /// Content that is a list of text parts, as one JSON string with every escape as it was.
    pub(in crate::wire) fn joined_text(&self) -> Option<String> {
        join_strings(self.parts.iter().map(|part| part.text))
    }
}

/// JSON strings as one, or `None` if there are none or one is missing.
pub(super) fn join_strings<'a>(strings: impl Iterator<Item = Option<Raw<'a>>>) -> Option<String> {
    let texts: Vec<_> = strings.map(|raw| raw?.escaped()).collect::<Option<_>>()?;
    let between = BETWEEN_TEXTS.escape_default().to_string();
    (!texts.is_empty()).then(|| format!("\"{}\"", texts.join(&between)))
}
