//! How a request went out, and why.

use crate::names::named;

/// How a request went out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// In request 1's shape.
    Bootstrap,
    /// As a later request: the caller's tools, and the prompt that the preset gives.
    Execute,
    /// As the caller's own bytes, but for an effort that the policy sets.
    Pass,
}

named!(Action, "action", { Bootstrap => "bootstrap", Execute => "execute", Pass => "pass" });

/// Why a request went out as it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The model has not spoken yet.
    FirstRequest,
    /// The model has spoken, but the promotion rule is not met yet, or never is.
    NotPromoted,
    /// The conversation is past its bootstrap.
    Promoted,
    /// Not a POST to a chat endpoint.
    NotChat,
    /// The body is no request that can be read.
    Unreadable,
    /// The preset is `native`.
    Disabled,
    /// The model is outside the targets.
    NotTargeted,
    /// No tools, a forced tool or structured output, as for a title or a summary.
    SideRequest,
    /// The caller has no shell tool that could answer the first call.
    NoShell,
    /// The caller's shell is PowerShell, or requires an argument that we can't fill.
    UnusableShell,
    /// The surface has a tool that the caller lacks.
    MissingTool,
    /// What would be withheld says that plan mode is active.
    PlanMode,
    /// The model had spoken before the layer first saw the conversation.
    AlreadyUnderWay,
    /// The conversation is [`Stage::Native`](crate::Stage::Native).
    NativeConversation,
    /// The request leans on a history that the provider has stored, which the layer can't see.
    StoredHistory,
    /// The request marks itself as a subagent's or a helper's, whose prompt is its role.
    Subagent,
    /// A second try, since the bootstrap reply did more than look.
    Redone,
}

named!(Reason, "reason", {
    FirstRequest => "first-request",
    NotPromoted => "not-promoted",
    Promoted => "promoted",
    NotChat => "not-chat",
    Unreadable => "unreadable",
    Disabled => "disabled",
    NotTargeted => "not-targeted",
    SideRequest => "side-request",
    NoShell => "no-shell",
    UnusableShell => "unusable-shell",
    MissingTool => "missing-tool",
    PlanMode => "plan-mode",
    AlreadyUnderWay => "already-under-way",
    NativeConversation => "native-conversation",
    StoredHistory => "stored-history",
    Subagent => "subagent",
    Redone => "redone",
});

impl Reason {
    pub(crate) fn action(self) -> Action {
        match self {
            Self::FirstRequest | Self::NotPromoted => Action::Bootstrap,
            Self::Promoted | Self::Redone => Action::Execute,
            _ => Action::Pass,
        }
    }

    /// Whether the caller asked for a bootstrap and will not get one.
    pub(crate) fn deserves_warning(self) -> bool {
        matches!(
            self,
            Self::NoShell | Self::UnusableShell | Self::MissingTool | Self::AlreadyUnderWay
        )
    }

    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::FirstRequest => "the model has not spoken yet",
            Self::NotPromoted => "the promotion rule is not met",
            Self::Promoted => "the conversation is past its bootstrap",
            Self::NotChat => "not a POST to a chat endpoint",
            Self::Unreadable => "the body can't be read",
            Self::Disabled => "the preset is native",
            Self::NotTargeted => "the model is outside the targets",
            Self::SideRequest => "no tools, a forced tool or structured output",
            Self::NoShell => "no shell tool could answer the first call",
            Self::UnusableShell => "the shell tool can't take the model's calls",
            Self::MissingTool => "the catalog lacks a tool of the surface",
            Self::PlanMode => "plan mode is active, and the model must see that rule",
            Self::AlreadyUnderWay => "the model has spoken, so there can be no first request",
            Self::NativeConversation => "the conversation is native",
            Self::StoredHistory => "the history is stored at the provider",
            Self::Subagent => "a subagent must see its role",
            Self::Redone => "the first reply was written without the caller's rules",
        }
    }
}
