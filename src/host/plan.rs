//! Whether a host has said that plan mode is on.

use std::iter::successors;

use memchr::memmem::Finder;

use super::{context::Injected, known::KNOWN};
use crate::wire::{
    request::{Item, Kind, Request},
    splice::span,
};

const PHRASES: [&str; 12] = [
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

/// Text without its letter case and line breaks.
fn as_phrase(text: &str) -> String {
    let text = text.to_lowercase();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn says(text: &str, phrases: &[impl AsRef<str>]) -> bool {
    let text = plain(text);
    phrases
        .iter()
        .any(|phrase| holds(&text, plain(phrase.as_ref()).trim()))
}

/// Text in lower case, and without quotes and Markdown's emphasis.
fn plain(text: &str) -> String {
    let mut bytes = text.to_lowercase().into_bytes();
    bytes.retain(|byte| !matches!(byte, b'*' | b'_' | b'`' | b'~' | b'"' | b'\''));
    // Only ASCII was taken out.
    String::from_utf8(bytes).unwrap_or_default()
}

/// Any white space may stand between the phrase's words. A prompt is long and comes with every
/// request, so it is compared only around the longest of them.
fn holds(text: &str, phrase: &str) -> bool {
    let Some(word) = phrase.split_whitespace().max_by_key(|word| word.len()) else {
        return false;
    };
    let (before, rest) = phrase.split_at(span(phrase, word).start);
    let finder = Finder::new(word);
    let find_from = |from: usize| Some(from + finder.find(&text.as_bytes()[from..])?);
    successors(find_from(0), |at| find_from(at + 1)).any(|at| {
        begins_with(text[at..].chars(), rest.chars())
            && begins_with(text[..at].chars().rev(), before.chars().rev())
    })
}

fn begins_with(text: impl Iterator<Item = char>, phrase: impl Iterator<Item = char>) -> bool {
    let mut text = single_spaced(text);
    single_spaced(phrase).all(|letter| text.next() == Some(letter))
}

fn single_spaced(letters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let mut is_space = false;
    letters.filter_map(move |letter| {
        let was_space = std::mem::replace(&mut is_space, letter.is_whitespace());
        if is_space {
            (!was_space).then_some(' ')
        } else {
            Some(letter)
        }
    })
}

/// The phrases by which a host says that plan mode is on.
#[derive(Clone, Debug)]
pub(crate) struct PlanPhrases(pub(crate) Vec<String>);

impl Default for PlanPhrases {
    fn default() -> Self {
        Self::new(PHRASES)
    }
}

impl PlanPhrases {
    pub(crate) fn new(phrases: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(
            phrases
                .into_iter()
                .map(|it| as_phrase(&it.into()))
                .collect(),
        )
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        says(text, &self.0)
    }

    /// No ending outweighs this, since a host may have rewritten the prompt after it. Only a note
    /// on the mode that a later note has replaced does not count.
    pub(crate) fn are_in_prompt(&self, request: &Request<'_>) -> bool {
        let prompt = request.prompt();
        let mut saying = prompt.iter().filter(|text| self.are_in(text));
        saying.any(|text| self.are_in(&without_replaced_note(text, request)))
    }

    /// Whether the host said so after the prompt, in an instruction or a reminder. No ending counts,
    /// since a file or a page that the model has read could forge one.
    pub(crate) fn has_begun_plan(&self, request: &Request<'_>, injected: &Injected) -> bool {
        let has_reminder = |text: &str| {
            let mut blocks = Vec::new();
            injected.strip(text, &mut blocks);
            blocks.into_iter().any(|block| self.are_in(block))
        };
        request.after_prompt().iter().any(|item| match item.kind {
            Kind::Instruction => self.are_in(&item.text()),
            _ => request
                .user_texts(item)
                .iter()
                .any(|text| has_reminder(text)),
        })
    }
}

fn without_replaced_note(text: &str, request: &Request<'_>) -> String {
    let later = request
        .after_prompt()
        .iter()
        .filter(|it| it.kind == Kind::Instruction);
    let later: Vec<_> = later.flat_map(Item::texts).collect();
    for (open, close) in KNOWN.iter().filter_map(|known| known.mode_note) {
        if later.iter().any(|text| text.trim_start().starts_with(open))
            && let Some((before, rest)) = text.split_once(open)
            && let Some((_, after)) = rest.split_once(close)
        {
            return format!("{before}\n{after}");
        }
    }
    text.into()
}
