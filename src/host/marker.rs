//! How a host opens and closes a block of its own in a user's message.

use std::ops::Range;

/// An opening tag that is longer, with its attributes, is taken for prose.
const MAX_TAG: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(super) enum Marker<'m> {
    /// An element's name. It may have attributes, and `-` and `_` in it are alike.
    Tag(&'m str),
    /// Exact texts.
    Pair(&'m str, &'m str),
}

impl<'m> Marker<'m> {
    /// `None` if either text is empty.
    pub(super) fn new(open: &'m str, close: &'m str) -> Option<Self> {
        match opening_tag(open).zip(closing_tag(close)) {
            Some(((name, _), (other, _)))
                if name == other
                    && open.len() == name.len() + 2
                    && close.len() == name.len() + 3 =>
            {
                Some(Self::Tag(name))
            }
            _ if open.is_empty() || close.is_empty() => None,
            _ => Some(Self::Pair(open, close)),
        }
    }

    /// The tags of the elements that `text` may begin and end with.
    pub(super) fn at_edges(text: &'m str) -> impl Iterator<Item = Self> {
        let text = text.trim();
        let last = text.rfind("</").and_then(|at| closing_tag(&text[at..]));
        let tags = opening_tag(text).into_iter().chain(last);
        tags.map(|(name, _)| Self::Tag(name))
    }

    /// What follows the opening that `text` starts with.
    pub(super) fn after_opening(self, text: &str) -> Option<&str> {
        Some(&text[self.opening_length(text)?..])
    }

    /// The block that `text` starts with, if it stands on lines of its own, and the rest.
    pub(super) fn leading_block(self, text: &str) -> Option<(&str, &str)> {
        let text = text.trim_start();
        let inside = self.after_opening(text)?;
        let closing = self.closings(inside).next()?;
        // With a second opening inside, the first was the task speaking of the marker.
        if self.openings(&inside[..closing.start]).next().is_some() {
            return None;
        }
        let (block, after) = text.split_at(text.len() - inside.len() + closing.end);
        let after = after.trim_start_matches([' ', '\t']);
        let rest = after.trim_start_matches(['\r', '\n']);
        if rest.trim_start().is_empty() {
            return Some((block, ""));
        }
        let stands_alone = rest.len() < after.len() || self.opening_length(rest).is_some();
        stands_alone.then_some((block, rest))
    }

    /// The block that `text` ends with, if it begins a line, and what is before it.
    pub(super) fn trailing_block(self, text: &str) -> Option<(&str, &str)> {
        let text = text.trim_end();
        let closing = self.final_closing(text)?;
        let opening = self.openings(&text[..closing.start]).next_back()?;
        let is_whole = self
            .closings(&text[opening.end..closing.start])
            .next()
            .is_none();
        let (before, block) = text.split_at(opening.start);
        let rest = before.trim_end_matches(['\r', '\n']);
        (is_whole && rest.len() < before.len()).then_some((block, rest))
    }

    /// The closing that `text` ends with. It looks at the end alone, as most texts have none.
    fn final_closing(self, text: &str) -> Option<Range<usize>> {
        let length = match self {
            Self::Tag(name) => "</>".len() + name.len(),
            Self::Pair(_, close) => close.len(),
        };
        let start = text.len().checked_sub(length)?;
        self.closing_length(text.get(start..)?)?;
        Some(start..text.len())
    }

    fn opening_length(self, text: &str) -> Option<usize> {
        match self {
            Self::Tag(own) => length_if_named(opening_tag(text), own),
            Self::Pair(open, _) => text.starts_with(open).then_some(open.len()),
        }
    }

    fn closing_length(self, text: &str) -> Option<usize> {
        match self {
            Self::Tag(own) => length_if_named(closing_tag(text), own),
            Self::Pair(_, close) => text.starts_with(close).then_some(close.len()),
        }
    }

    fn openings(self, text: &str) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let first = match self {
            Self::Tag(_) => "<",
            Self::Pair(open, _) => open,
        };
        places(text, first, move |rest| self.opening_length(rest))
    }

    fn closings(self, text: &str) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let first = match self {
            Self::Tag(_) => "<",
            Self::Pair(_, close) => close,
        };
        places(text, first, move |rest| self.closing_length(rest))
    }
}

/// The ranges at which `length` matches. Only positions with the first letter of `start` are tried.
fn places(
    text: &str,
    start: &str,
    length: impl Fn(&str) -> Option<usize>,
) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let candidates = text.match_indices(start.chars().next().unwrap_or_default());
    candidates.filter_map(move |(at, _)| Some(at..at + length(&text[at..])?))
}

fn length_if_named(tag: Option<(&str, usize)>, expected: &str) -> Option<usize> {
    let (name, length) = tag?;
    let same_words = name.split(['-', '_']).eq(expected.split(['-', '_']));
    same_words.then_some(length)
}

/// The name and the length of the tag that `text` starts with.
fn opening_tag(text: &str) -> Option<(&str, usize)> {
    let (name, rest) = split_name(text.strip_prefix('<')?)?;
    let is_end = |byte| matches!(byte, b'>' | b'<' | b'\n');
    let (attributes, after) = rest.split_at(rest.bytes().take(MAX_TAG).position(is_end)?);
    let is_plain =
        attributes.is_empty() || (attributes.starts_with(' ') && !attributes.ends_with('/'));
    (is_plain && after.starts_with('>')).then_some((name, text.len() - after.len() + 1))
}

fn closing_tag(text: &str) -> Option<(&str, usize)> {
    let (name, rest) = split_name(text.strip_prefix("</")?)?;
    rest.starts_with('>').then_some((name, name.len() + 3))
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let is_of_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let length = text.bytes().take(MAX_TAG).take_while(is_of_name).count();
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        .then(|| text.split_at(length))
}
