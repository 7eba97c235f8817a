//! Whether a host has said that plan mode is on.

use super::Injected;
use crate::wire::request::{Item, Kind, Request};

pub(super) const PHRASES: [&str; 12] = [
    "plan mode is active",
    "plan mode active",
    "plan mode is still active",
    "plan mode still active",
    "plan mode is currently active",
    "you are in plan mode",
    "you are currently in plan mode",
    "you are now in plan mode",
    "you are operating in plan mode",
    "you are in planning mode",
    "current mode plan mode",
    "spec mode is active",
];

const ENDINGS: [&str; 7] = [
    "exited plan mode",
    "no longer in plan mode",
    "plan mode is no longer active",
    "plan mode has ended",
    "approved your plan",
    "changed from plan to",
    "you are now in default mode",
];

/// Text without its letter case and line breaks.
pub(crate) fn as_phrase(text: &str) -> String {
    let text = text.to_lowercase();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn says(text: &str, phrases: &[impl AsRef<str>]) -> bool {
    let text = plain(text);
    let mut phrases = phrases.iter().map(|phrase| plain(phrase.as_ref()));
    phrases.any(|phrase| !phrase.is_empty() && text.contains(&phrase))
}

/// Text in lower case, with one space between words, and without quotes and Markdown's emphasis.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.to_lowercase().chars() {
        if letter.is_whitespace() {
            if !plain.ends_with(' ') {
                plain.push(' ');
            }
        } else if !matches!(letter, '*' | '_' | '`' | '~' | '"' | '\'') {
            plain.push(letter);
        }
    }
    plain
}

impl Injected {
    pub(crate) fn says_plan_mode(&self, text: &str) -> bool {
        says(text, &self.plan_phrases)
    }

    /// Whether the host said so in an instruction or a reminder, and has not ended it since.
    pub(crate) fn is_planning_now(&self, request: &Request<'_>) -> bool {
        let Some(at) = request
            .items
            .iter()
            .rposition(|item| self.begins_plan(item))
        else {
            return false;
        };
        let mut later = request.items[at + 1..].iter();
        !later.any(|item| !item.kind.is_models() && says(item.source, &ENDINGS))
    }

    fn begins_plan(&self, item: &Item<'_>) -> bool {
        match item.kind {
            Kind::Instruction => self.says_plan_mode(&item.text()),
            Kind::UserText => item.texts().iter().any(|text| {
                let mut blocks = Vec::new();
                self.strip(text, &mut blocks);
                blocks.into_iter().any(|block| self.says_plan_mode(block))
            }),
            _ => false,
        }
    }
}
