//! The runs of text that a prompt is made of.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    System,
    User,
    Reasoning,
    Answer,
    Call,
    Result,
}

/// One run of text. Call ids, signatures and cache marks never reach the model.
pub(super) struct Piece {
    pub(super) kind: Kind,
    pub(super) text: String,
}

impl Piece {
    pub(super) fn new(kind: Kind, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { kind, text }
    }

    /// Arguments are parsed before they are shown, so their spacing doesn't count.
    pub(super) fn call(name: &str, arguments: &str) -> Self {
        let parsed = serde_json::from_str::<Value>(arguments).map(|mut value| {
            value.sort_all_objects();
            value.to_string()
        });
        let arguments = parsed.as_deref().unwrap_or(arguments);
        Self::new(Kind::Call, format!("{name} {arguments}"))
    }

    pub(super) fn write(&self, to: &mut String) {
        let mark = match self.kind {
            Kind::Reasoning | Kind::Answer if self.text.is_empty() => return,
            Kind::System => "system",
            Kind::User => "user",
            Kind::Reasoning => "think",
            Kind::Answer => "answer",
            Kind::Call => "call",
            Kind::Result => "result",
        };
        to.extend(["<", mark, ">", &self.text, "</>"]);
    }
}
