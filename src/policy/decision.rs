//! What the layer did with a request.

use std::{fmt, sync::Arc};

use super::{Action, Persona, Reason};
use crate::{Effort, Host, Stage, wire::reply::SecondTryCause};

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
pub struct Decision(Arc<DecisionParts>);

/// A decision while it is being made.
#[derive(Clone, Debug)]
pub(crate) struct DecisionParts {
    pub(crate) reason: Reason,
    pub(crate) detail: Option<String>,
    pub(crate) route: Option<String>,
    pub(crate) conversation_id: Option<String>,
    pub(crate) stage: Option<Stage>,
    pub(crate) host: Option<Host>,
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) added: Vec<Added>,
    pub(crate) second_try: Option<SecondTryCause>,
    pub(crate) effort: Option<String>,
    /// Whether its prompt and its tools are Minimal's own.
    pub(crate) is_minimal: bool,
    pub(crate) unknown_tags: Vec<String>,
    pub(crate) has_unseen_image: bool,
}

/// Something that the model got and the caller did not write there.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "trajectory"), allow(dead_code))]
pub(crate) enum Added {
    Persona(Persona),
    Tool(String),
    OutputCap(u32),
    Effort(Effort),
    /// The caller's prompt, as a user message.
    Replay,
}

impl DecisionParts {
    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            reason,
            detail: None,
            route: None,
            conversation_id: None,
            stage: None,
            host: None,
            withheld: Vec::new(),
            added: Vec::new(),
            second_try: None,
            effort: None,
            is_minimal: false,
            unknown_tags: Vec::new(),
            has_unseen_image: false,
        }
    }

    pub(crate) fn into_decision(self) -> Decision {
        Decision(Arc::new(self))
    }
}

/// Why a request passes without a rewrite. It leaves its conversation's stage as it is.
#[derive(Clone, Debug)]
pub(crate) struct PassCause {
    reason: Reason,
    detail: Option<String>,
}

impl PassCause {
    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            reason,
            detail: None,
        }
    }

    pub(crate) fn with_detail(mut self, detail: String) -> Self {
        self.detail = Some(detail);
        self
    }
}

impl From<PassCause> for DecisionParts {
    fn from(cause: PassCause) -> Self {
        Self {
            detail: cause.detail,
            ..Self::new(cause.reason)
        }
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

    /// The stage in which the request went out. A request that passes has one only if it carried a
    /// conversation.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage
    }

    /// The agent and the tools that were found, for a targeted request that has tools.
    pub fn host(&self) -> Option<&Host> {
        self.0.host.as_ref()
    }

    /// What the model did not get.
    pub fn withheld(&self) -> &[Withheld] {
        &self.0.withheld
    }

    /// For a second try, why the reply before it was discarded.
    pub fn second_try(&self) -> Option<SecondTryCause> {
        self.0.second_try
    }

    /// The effort that the request asked for, whoever set it. It is `none` with thinking turned off.
    pub fn effort(&self) -> Option<&str> {
        self.0.effort.as_deref()
    }

    /// Whether this is a bootstrap request with Minimal's own persona and tools, and with no
    /// [unknown block](Self::unknown_tags) beside the task. Context that has no tag can't be seen.
    pub fn looks_exact(&self) -> bool {
        self.0.is_minimal && self.0.unknown_tags.is_empty()
    }

    /// The tags of blocks that a bootstrap request kept before or after the task.
    /// [`Policy::with_context_tags`](crate::Policy::with_context_tags) withholds those of a host.
    pub fn unknown_tags(&self) -> &[String] {
        &self.0.unknown_tags
    }

    /// Whether the request's latest messages have an image, and its model is known to see none.
    pub fn has_unseen_image(&self) -> bool {
        self.0.has_unseen_image
    }

    #[cfg_attr(not(feature = "trajectory"), allow(dead_code))]
    pub(crate) fn added(&self) -> &[Added] {
        &self.0.added
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason();
        write!(f, "{} ({reason}): {}", self.action(), reason.explanation())?;
        if let Some(detail) = self.detail() {
            write!(f, ": {detail}")?;
        }
        match self.host() {
            Some(host) if self.action() == Action::Bootstrap => write!(f, " [{host}]"),
            _ => Ok(()),
        }
    }
}
