//! Whether a host has said that plan mode is on.

use std::iter::successors;

use memchr::memmem::Finder;

use super::Injected;
use crate::wire::{
    request::{Item, Kind, Request},
    splice::span,
};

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

impl Injected {
    pub(crate) fn says_plan_mode(&self, text: &str) -> bool {
        says(text, &self.plan_phrases)
    }

    /// No ending outweighs this: a host may have rewritten the prompt since.
    pub(crate) fn has_plan_prompt(&self, request: &Request<'_>) -> bool {
        let prompt = request.prompt();
        prompt.iter().any(|text| self.says_plan_mode(text))
    }

    /// Whether the host said so after the prompt, in an instruction or a reminder, and has not ended
    /// it since.
    pub(crate) fn has_begun_plan(&self, request: &Request<'_>) -> bool {
        let items = request.after_prompt();
        let Some(at) = items.iter().rposition(|item| self.begins_plan(item)) else {
            return false;
        };
        let mut later = items[at + 1..].iter();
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
