//! A request as the model reads it: effort, system text, tools, then the messages.
//!
//! The order is DeepSeek's and the markup is not, so lengths are estimates.

mod piece;
mod read;
mod tools;

use serde_json::Value;

use crate::{format::Format, turn::Turn};
use piece::{Kind, Piece};

const BYTES_PER_TOKEN: usize = 4;

pub(crate) fn tokens(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

pub(crate) struct Prompt {
    /// The model and the user id. Prompts share a cache only if these are equal.
    pub(crate) owner: (String, String),
    pub(crate) text: String,
    /// The output limit that the request set, or 0.
    pub(crate) reserved: u64,
}

impl Prompt {
    /// For a request that was accepted.
    pub(crate) fn new(format: Format, body: &[u8], thinking: bool) -> Self {
        let request: Value = serde_json::from_slice(body).unwrap_or_default();
        let settings = read::Settings::of(format, &request);
        let pieces = read::pieces(format, &request);
        let (system, messages) = split_system(&pieces);
        let tools = if settings.hides_tools {
            String::new()
        } else {
            tools::render(body)
        };

        let mut text = String::new();
        if thinking {
            text.extend(["<effort>", settings.effort, "</>"]);
        }
        system.iter().for_each(|piece| piece.write(&mut text));
        text.push_str(&tools);
        if let Some(schema) = settings.output_schema {
            text.push_str(&schema.to_string());
        }
        // Without tools, DeepSeek drops the reasoning of earlier turns.
        let last_user = messages.iter().rposition(|piece| piece.kind == Kind::User);
        for (index, piece) in messages.iter().enumerate() {
            let keeps_reasoning = thinking && (!tools.is_empty() || Some(index) > last_user);
            if piece.kind != Kind::Reasoning || keeps_reasoning {
                piece.write(&mut text);
            }
        }
        Self {
            owner: (settings.model.to_owned(), settings.user.to_owned()),
            text,
            reserved: settings.max_tokens,
        }
    }

    pub(crate) fn tokens(&self) -> u64 {
        tokens(self.text.len())
    }

    /// The prompt and its reply, as the next request starts if it passes the reply back unchanged.
    pub(crate) fn followed_by(&self, turn: &Turn) -> String {
        let mut text = self.text.clone();
        Piece::new(Kind::Reasoning, &*turn.reasoning).write(&mut text);
        Piece::new(Kind::Answer, &*turn.text).write(&mut text);
        for call in &turn.calls {
            Piece::call(&call.name, &call.arguments).write(&mut text);
        }
        text
    }
}

/// The system text before the first other message.
pub(crate) fn system_text(format: Format, request: &Value) -> String {
    let pieces = read::pieces(format, request);
    let texts = split_system(&pieces).0.iter().map(|piece| &*piece.text);
    texts.collect::<Vec<_>>().join("\n\n")
}

/// The user text and tool results that come after the model's last turn.
pub(crate) fn new_input(format: Format, request: &Value) -> String {
    let mut texts = Vec::new();
    for piece in read::pieces(format, request) {
        match piece.kind {
            Kind::User | Kind::Result => texts.push(piece.text),
            Kind::Reasoning | Kind::Answer | Kind::Call => texts.clear(),
            Kind::System => {}
        }
    }
    texts.join("\n\n")
}

fn split_system(pieces: &[Piece]) -> (&[Piece], &[Piece]) {
    let leading = pieces.iter().take_while(|piece| piece.kind == Kind::System);
    pieces.split_at(leading.count())
}
