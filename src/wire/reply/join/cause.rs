//! Why a reply is discarded.

use crate::names::named;

/// Why a reply was discarded, and its request sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SecondTryCause {
    /// It was dead: it held nothing.
    Empty,
    /// It was dead: it held reasoning alone.
    ReasoningOnly,
    /// It was dead: it had no call, and its text or reasoning ended in a call's raw markup.
    LeakedMarkup,
    /// It answered a bootstrap request with text and no call, and so without the caller's rules.
    FirstAnswer,
    /// It answered a bootstrap request with a call that may do more than look.
    FirstChange,
}

named!(SecondTryCause, "cause of a second try", {
    Empty => "empty",
    ReasoningOnly => "reasoning-only",
    LeakedMarkup => "leaked-markup",
    FirstAnswer => "first-answer",
    FirstChange => "first-change",
});

impl SecondTryCause {
    /// Whether the next try must have the caller's rules and tools.
    pub(crate) fn needs_rules(self) -> bool {
        matches!(self, Self::FirstAnswer | Self::FirstChange)
    }

    /// What the reply had, in words for a person.
    pub(crate) fn explanation(self) -> &'static str {
        match self {
            Self::Empty => "no answer and no tool call",
            Self::ReasoningOnly => "only reasoning, with no answer and no tool call",
            Self::LeakedMarkup => "a tool call leaked as raw markup, which was not run",
            Self::FirstAnswer => "an answer that was written without the agent's rules",
            Self::FirstChange => "a call that was chosen without the agent's rules",
        }
    }
}
