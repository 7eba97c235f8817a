//! What the layer did with a request, and why.

use std::{fmt, sync::Arc};

use crate::{Stage, names::named};

/// How a request went out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// In request 1's shape.
    Bootstrap,
    /// As a later request: the caller's tools, and the prompt that the preset gives.
    Execute,
    /// As the caller's own bytes.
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
    /// The request carries no [`Conversation`](crate::Conversation).
    NoConversation,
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
    /// The conversation is [`Stage::Native`].
    NativeConversation,
}

named!(Reason, "reason", {
    FirstRequest => "first-request",
    NotPromoted => "not-promoted",
    Promoted => "promoted",
    NotChat => "not-chat",
    Unreadable => "unreadable",
    NoConversation => "no-conversation",
    Disabled => "disabled",
    NotTargeted => "not-targeted",
    SideRequest => "side-request",
    NoShell => "no-shell",
    UnusableShell => "unusable-shell",
    MissingTool => "missing-tool",
    PlanMode => "plan-mode",
    AlreadyUnderWay => "already-under-way",
    NativeConversation => "native-conversation",
});

impl Reason {
    fn action(self) -> Action {
        match self {
            Self::FirstRequest | Self::NotPromoted => Action::Bootstrap,
            Self::Promoted => Action::Execute,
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

    fn explanation(self) -> &'static str {
        match self {
            Self::FirstRequest => "the model has not spoken yet",
            Self::NotPromoted => "the promotion rule is not met",
            Self::Promoted => "the conversation is past its bootstrap",
            Self::NotChat => "not a POST to a chat endpoint",
            Self::Unreadable => "the body can't be read",
            Self::NoConversation => "the request carries no conversation",
            Self::Disabled => "the preset is native",
            Self::NotTargeted => "the model is outside the targets",
            Self::SideRequest => "no tools, a forced tool or structured output",
            Self::NoShell => "no shell tool could answer the first call",
            Self::UnusableShell => "the shell tool can't take the model's calls",
            Self::MissingTool => "the catalog lacks a tool of the surface",
            Self::PlanMode => "plan mode is active, and the model must see that rule",
            Self::AlreadyUnderWay => "the model has spoken, so there can be no first request",
            Self::NativeConversation => "the conversation is native",
        }
    }
}

/// Something of the caller's that the model did not get. `Debug` shows no prompt text.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Withheld {
    /// The text of a system or developer message.
    SystemPrompt(String),
    /// A block that the host put beside the task. It is back in request 2.
    Context(String),
    /// The name of a tool that was not offered as the caller defined it.
    Tool(String),
    /// The name of a top-level key.
    Field(String),
}

impl fmt::Debug for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SystemPrompt(text) => write!(f, "SystemPrompt({} bytes)", text.len()),
            Self::Context(text) => write!(f, "Context({} bytes)", text.len()),
            Self::Tool(name) => write!(f, "Tool({name:?})"),
            Self::Field(name) => write!(f, "Field({name:?})"),
        }
    }
}

/// What the layer did with one request.
///
/// It is on the extensions of the response, and of the request that inner services see. `Display`
/// gives one line with no prompt text.
#[derive(Clone, Debug)]
pub struct Decision(Arc<Findings>);

#[derive(Clone, Debug)]
pub(crate) struct Findings {
    pub(crate) reason: Reason,
    pub(crate) detail: Option<String>,
    pub(crate) route: Option<String>,
    pub(crate) conversation_id: Option<String>,
    pub(crate) stage: Option<Stage>,
    pub(crate) withheld: Vec<Withheld>,
}

impl Findings {
    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            reason,
            detail: None,
            route: None,
            conversation_id: None,
            stage: None,
            withheld: Vec::new(),
        }
    }

    pub(crate) fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = Some(detail.into());
        self
    }

    pub(crate) fn with_stage(mut self, stage: Stage) -> Self {
        self.stage = Some(stage);
        self
    }

    pub(crate) fn into_decision(self) -> Decision {
        Decision(Arc::new(self))
    }
}

impl Decision {
    /// How the request went out.
    pub fn action(&self) -> Action {
        self.0.reason.action()
    }

    /// Why.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// More on the reason, such as the line and column where a body stopped making sense.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// `provider/model`, if the body could be read.
    pub fn route(&self) -> Option<&str> {
        self.0.route.as_deref()
    }

    /// The id of the request's conversation, if it carried one.
    pub fn conversation_id(&self) -> Option<&str> {
        self.0.conversation_id.as_deref()
    }

    /// The stage in which the request went out. A stateless layer knows none for a request that it
    /// passes.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage
    }

    /// What the model did not get.
    pub fn withheld(&self) -> &[Withheld] {
        &self.0.withheld
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason();
        write!(f, "{} ({reason}): {}", self.action(), reason.explanation())?;
        match self.detail() {
            Some(detail) => write!(f, ": {detail}"),
            None => Ok(()),
        }
    }
}
