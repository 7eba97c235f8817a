//! Whether a host has said that plan mode is on.

use memchr::memmem;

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

/// `phrases` are in lower case.
fn says(text: &str, phrases: &[impl AsRef<str>]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|phrase| holds(&text, phrase.as_ref()))
}

/// A prompt is long and comes with every request, so it is compared only around one word of the phrase.
fn holds(text: &str, phrase: &str) -> bool {
    let phrase = phrase.trim_matches(|letter| letter == ' ' || is_mark(letter));
    let Some((before, word)) = longest_word(phrase) else {
        return false;
    };
    let (before, rest) = phrase.split_at(before);
    memmem::find_iter(text.as_bytes(), word).any(|at| {
        begins_with(text[at..].chars(), rest.chars())
            && begins_with(text[..at].chars().rev(), before.chars().rev())
    })
}

/// With its place. In a script that sets no words apart, emphasis may start at any letter.
fn longest_word(phrase: &str) -> Option<(usize, &str)> {
    let words = phrase.split(|letter: char| !letter.is_ascii_alphanumeric());
    let first_letter = phrase.matches(|_| true).next()?;
    let word = words.chain([first_letter]).max_by_key(|word| word.len())?;
    Some((phrase.find(word)?, word))
}

fn begins_with(text: impl Iterator<Item = char>, phrase: impl Iterator<Item = char>) -> bool {
    let mut text = plain(text);
    plain(phrase).all(|letter| text.next() == Some(letter))
}

/// Letters without marks, and with one space between words.
fn plain(letters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let mut is_space = false;
    let letters = letters.filter(|&letter| !is_mark(letter));
    letters.filter_map(move |letter| {
        let was_space = std::mem::replace(&mut is_space, letter.is_whitespace());
        if is_space {
            (!was_space).then_some(' ')
        } else {
            Some(letter)
        }
    })
}

/// A quote, or Markdown's emphasis.
fn is_mark(letter: char) -> bool {
    matches!(letter, '*' | '_' | '`' | '~' | '"' | '\'')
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
