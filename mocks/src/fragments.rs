//! Cuts text into token-sized pieces, on demand, so a long reply is never held as events.

use std::{iter, sync::Arc};

const ARGUMENT_CHARS: usize = 4;

#[derive(Clone)]
pub(crate) struct Fragments {
    text: Arc<str>,
    first_len: fn(&str) -> usize,
}

impl Fragments {
    /// Each word with the white space after it.
    pub(crate) fn words(text: &Arc<str>) -> Self {
        Self {
            text: Arc::clone(text),
            first_len: |rest| {
                let tail = rest.trim_start_matches(|c: char| !c.is_whitespace());
                rest.len() - tail.trim_start().len()
            },
        }
    }

    /// A few characters at a time, with no regard for JSON's syntax.
    pub(crate) fn arguments(text: &Arc<str>) -> Self {
        Self {
            text: Arc::clone(text),
            first_len: |rest| {
                let next = rest.char_indices().nth(ARGUMENT_CHARS);
                next.map_or(rest.len(), |(at, _)| at)
            },
        }
    }

    pub(crate) fn map<T>(self, mut render: impl FnMut(&str) -> T) -> impl Iterator<Item = T> {
        let mut at = 0;
        iter::from_fn(move || {
            let rest = &self.text[at..];
            let piece = &rest[..(self.first_len)(rest)];
            at += piece.len();
            (!piece.is_empty()).then(|| render(piece))
        })
    }

    pub(crate) fn count(self) -> u64 {
        self.map(|_| 1).sum()
    }
}
