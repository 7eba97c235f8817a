//! Whether a host has said that plan mode is on.

use std::iter::successors;

use memchr::memmem::Finder;

use super::{context::ContextMarkers, known::KNOWN, words};
use crate::wire::{
    request::{Item, ItemKind, Request},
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

/// Whether `text` contains `phrase`, with any white space between its words. For speed on long
/// prompts, it searches for the longest word and compares only around that.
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
                .map(|phrase| as_phrase(&phrase.into()))
                .collect(),
        )
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        says(text, &self.0)
    }

    /// Whether the system prompt says that plan mode is on. A later "plan mode has ended" doesn't
    /// override that, since the host may have rewritten the prompt since. Only a mode note that a
    /// later note replaces is ignored.
    pub(crate) fn are_in_prompt(&self, request: &Request<'_>) -> bool {
        let prompt = request.prompt();
        let mut saying = prompt.iter().filter(|text| self.are_in(text));
        saying.any(|text| self.are_in(&without_replaced_note(text, request)))
    }

    /// Whether the host said so after the prompt, in an instruction or a reminder, and has not ended
    /// it since.
    pub(crate) fn has_begun_plan<'a>(
        &self,
        request: &Request<'a>,
        context_markers: &ContextMarkers,
    ) -> bool {
        let begins_plan = |item: &Item<'a>| {
            (item.kind == ItemKind::Instruction && self.are_in(&item.text()))
                || any_reminder(request, item, context_markers, |block| self.are_in(block))
        };
        let items = request.after_prompt();
        let Some(at) = items.iter().rposition(begins_plan) else {
            return false;
        };
        !has_ending(request, &items[at + 1..], context_markers)
    }
}

/// Only the host's own words count, and never a file or a page that the model has read.
fn has_ending<'a>(
    request: &Request<'a>,
    items: &[Item<'a>],
    context_markers: &ContextMarkers,
) -> bool {
    let is_ending = |block: &str| {
        !context_markers.is_attachment(block) && says(lead(context_markers.inside(block)), &ENDINGS)
    };
    let mode_calls = request.ids_of_calls(is_mode_tool);
    items.iter().any(|item| {
        let mut results = request.results(item).into_iter();
        (item.kind == ItemKind::Instruction && says(&item.text(), &ENDINGS))
            || any_reminder(request, item, context_markers, is_ending)
            || results.any(|(id, result)| mode_calls.contains(&id) && says(result, &ENDINGS))
    })
}

fn any_reminder<'a>(
    request: &Request<'a>,
    item: &Item<'a>,
    context_markers: &ContextMarkers,
    test: impl Fn(&str) -> bool,
) -> bool {
    request.user_texts(item).iter().any(|text| {
        let mut blocks = Vec::new();
        context_markers.strip(text, &mut blocks);
        blocks.into_iter().any(&test)
    })
}

/// A reminder's headings and first line. What follows them may quote a file.
fn lead(reminder: &str) -> &str {
    let mut lines = reminder.lines();
    let first = lines.find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    first.map_or(reminder, |first| &reminder[..span(reminder, first).end])
}

/// Such as `ExitPlanMode`. A server's tool has the server's name in it too.
fn is_mode_tool(name: &str) -> bool {
    let words = words::of_name(name);
    words::all_among(
        &words,
        "exit leave end switch set change submit approve plan planning spec mode",
    ) && words::any_among(&words, "plan planning mode")
}

fn without_replaced_note(text: &str, request: &Request<'_>) -> String {
    let later = request
        .after_prompt()
        .iter()
        .filter(|item| item.kind == ItemKind::Instruction);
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
