//! Presets, and the options that they are made of.

use crate::{ToolDefinition, names::named, wire::reply::Answer};

/// A named set of options. The default keeps the caller's rules. `Mimic`, `Anchor`, `AnchorRestore`
/// and `Minimal` reproduce published experiments, and deliver whatever the model first says or
/// calls without those rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// The caller's tools return in request 2. Its system prompt stays withheld.
    Mimic,
    /// The caller's tools return in request 2, and its prompt as a user message after the persona.
    Anchor,
    /// The caller's tools and its prompt both return in request 2, the prompt in the persona's place.
    AnchorRestore,
    /// Every request has request 1's shape.
    Minimal,
    /// Nothing is touched, whatever the other options say.
    Native,
    /// `Anchor` with second tries: a dead reply is asked for again, and a first reply stands only if
    /// it just looks. The bootstrap waits for work.
    #[default]
    Everyday,
}

named!(Preset, "preset", {
    Mimic => "mimic",
    Anchor => "anchor",
    AnchorRestore => "anchor-restore",
    Minimal => "minimal",
    Native => "native",
    Everyday => "everyday",
});

impl Preset {
    pub(super) fn later_prompt(self) -> LaterPrompt {
        match self {
            Self::Mimic | Self::Minimal => LaterPrompt::Withheld,
            Self::Anchor | Self::Everyday => LaterPrompt::Replayed,
            Self::AnchorRestore | Self::Native => LaterPrompt::Restored,
        }
    }

    pub(super) fn promote_on(self) -> PromoteOn {
        match self {
            Self::Minimal => PromoteOn::Never,
            Self::Everyday => PromoteOn::Work,
            Self::Mimic | Self::Anchor | Self::AnchorRestore | Self::Native => PromoteOn::Either,
        }
    }
}

/// The tools of request 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Surface {
    /// Minimal's `bash` and `str_replace_editor`.
    #[default]
    Pair,
    /// The `bash` of later Minimal releases, alone.
    ShellOnly,
    /// These tools of the caller's own catalog, as it defined them and in this order.
    Named(Vec<String>),
    /// Schemas of your own. The caller must be able to answer each.
    Custom(Vec<ToolDefinition>),
}

/// The system prompt of request 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FirstPrompt {
    /// The persona.
    #[default]
    Persona,
    /// The caller's, as one message.
    Caller,
    /// The caller's, without its `- tool: …` lines for tools that are not offered.
    Trimmed,
}

named!(FirstPrompt, "first prompt", { Persona => "persona", Caller => "caller", Trimmed => "trimmed" });

/// What becomes of the caller's system prompt once a conversation is promoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaterPrompt {
    /// The persona stays in its place.
    Withheld,
    /// It returns as one user message, straight after the persona.
    Replayed,
    /// It returns in the persona's place.
    Restored,
}

named!(LaterPrompt, "later prompt", { Withheld => "withheld", Replayed => "replayed", Restored => "restored" });

/// Which valid reply promotes a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PromoteOn {
    /// One with a tool call.
    ToolCall,
    /// One with no tool call.
    Message,
    /// Any.
    Either,
    /// None.
    Never,
    /// One with a tool call, or the reply to the user's third turn. Until then every turn goes out
    /// as request 1 does, without injected context. Unless first answers are
    /// [redone](crate::Policy::with_redo_first_answer), it is `Either`.
    Work,
}

named!(PromoteOn, "promotion rule", {
    ToolCall => "tool-call",
    Message => "message",
    Either => "either",
    Never => "never",
    Work => "work",
});

impl PromoteOn {
    pub(crate) fn is_met_by(self, answer: Answer) -> bool {
        matches!(
            (self, answer),
            (Self::Either, _)
                | (Self::ToolCall | Self::Work, Answer::ToolCall)
                | (Self::Message, Answer::Message)
        )
    }
}

/// What becomes of a request that marks itself as a subagent's or a helper's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subagents {
    /// It passes untouched, since its prompt is its role.
    #[default]
    Pass,
    /// It is treated like any other, and may lose that role.
    Bootstrap,
}

named!(Subagents, "subagent rule", { Pass => "pass", Bootstrap => "bootstrap" });
