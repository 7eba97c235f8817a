//! The stages, and the one table that moves a conversation between them.

use crate::names::named;

/// How far a conversation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// No request has been rewritten yet.
    Fresh,
    /// Request 1 has gone out, and no reply has promoted it.
    Bootstrap,
    /// Promoted: the caller's own tools are back.
    Execute,
    /// Never touched: it was under way before the layer saw it, or is exempt.
    Native,
}

named!(Stage, "stage", {
    Fresh => "fresh",
    Bootstrap => "bootstrap",
    Execute => "execute",
    Native => "native",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StageEvent {
    /// A request in which the model has not spoken.
    FirstRequest,
    /// A request with history, none of which meets the promotion rule.
    UnpromotedHistory,
    /// A request with history that meets it.
    PromotedHistory,
    /// A valid reply that meets it.
    PromotingReply,
    Reset,
}

impl Stage {
    pub(crate) fn after(self, event: StageEvent) -> Self {
        match (self, event) {
            (_, StageEvent::Reset) => Self::Fresh,
            (Self::Fresh, StageEvent::FirstRequest) => Self::Bootstrap,
            (Self::Fresh, StageEvent::UnpromotedHistory | StageEvent::PromotedHistory) => {
                Self::Native
            }
            (Self::Bootstrap, StageEvent::PromotedHistory | StageEvent::PromotingReply) => {
                Self::Execute
            }
            (Self::Fresh, StageEvent::PromotingReply)
            | (Self::Bootstrap, StageEvent::FirstRequest | StageEvent::UnpromotedHistory)
            | (Self::Execute | Self::Native, _) => self,
        }
    }
}
