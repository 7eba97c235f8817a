//! How a first reply's reasoning opens.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub(super) struct Class(pub(super) &'static str);

/// In the order that they are tested. They are observed, and must never be put in a prompt.
const PHRASES: [&str; 5] = ["we", "let's", "let me", "the user", "i"];

impl Class {
    pub(super) const WE: Self = Self(PHRASES[0]);
    const OTHER: Self = Self("other");
    const NO_REASONING: Self = Self("no reasoning");

    pub(super) fn all() -> impl Iterator<Item = Self> {
        PHRASES
            .map(Self)
            .into_iter()
            .chain([Self::OTHER, Self::NO_REASONING])
    }

    /// The first phrase that the first line holds as whole words.
    pub(super) fn of(reasoning: &str) -> Self {
        let Some(line) = reasoning.trim().lines().next() else {
            return Self::NO_REASONING;
        };
        let line = line.to_lowercase().replace('’', "'");
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let holds = |phrase: &&str| {
            line.match_indices(phrase).any(|(at, _)| {
                !line[..at].ends_with(is_word) && !line[at + phrase.len()..].starts_with(is_word)
            })
        };
        PHRASES.into_iter().find(holds).map_or(Self::OTHER, Self)
    }
}

#[cfg(test)]
mod tests {
    use super::Class;

    #[test]
    fn whole_words_of_the_first_line_decide_in_order() {
        for (reasoning, class) in [
            ("\n  WE need a listing.", "we"),
            ("We'll look.", "we"),
            ("The user wants a fix, so we look.", "we"),
            ("Let’s look.", "let's"),
            ("Let me see what the user wants.", "let me"),
            ("The user wants a fix.\nWe need a listing.", "the user"),
            ("I'll look.", "i"),
            ("Well, it is the users' web outlet menu.", "other"),
            ("我们需要看看。", "other"),
            (" \n", "no reasoning"),
        ] {
            assert_eq!(Class::of(reasoning).0, class, "{reasoning}");
        }
    }
}
