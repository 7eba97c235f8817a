//! The caller's word on one call.

/// What becomes of a call that the model made. See [`Toolbox::with_review`](super::Toolbox::with_review).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// It runs.
    Allow,
    /// It does not run, and the model is told this reason.
    Deny(String),
    /// It runs with these arguments, as JSON text, and the model is told of the change.
    Change(String),
    /// A person decides later. An agent's task ends at this call, and saves it for a task that has the
    /// decision. [`Toolbox::run`](super::Toolbox::run) can't wait, and does not run it.
    Wait,
}

impl From<bool> for Approval {
    fn from(is_allowed: bool) -> Self {
        if is_allowed {
            Self::Allow
        } else {
            Self::Deny("Ask what they want instead.".into())
        }
    }
}
