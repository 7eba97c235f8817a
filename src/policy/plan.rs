//! What a decision asks the layer to do.

use super::{
    PromoteOn,
    decision::{DecisionParts, PassCause},
};
use crate::{
    Stage, ToolCall,
    wire::{CallMap, reply::DiscardRules, request::Rewrite},
};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) decision: DecisionParts,
    /// The conversation's stage after this request, or `None` to leave it as it is.
    pub(crate) next_stage: Option<Stage>,
    pub(crate) rewrite: Option<Rewrite<'a>>,
    /// The rule by which the reply promotes, if it may.
    pub(crate) promote_on: Option<PromoteOn>,
    pub(crate) translation: Option<Box<dyn CallMap>>,
    /// The test for a call that only looks, if the reply may make no other kind.
    pub(crate) is_look: Option<fn(&ToolCall) -> bool>,
    /// Which replies to discard, if any may get a second try.
    pub(crate) discard_rules: Option<DiscardRules>,
}

impl From<DecisionParts> for Plan<'_> {
    fn from(decision: DecisionParts) -> Self {
        Self {
            decision,
            next_stage: None,
            rewrite: None,
            promote_on: None,
            translation: None,
            is_look: None,
            discard_rules: None,
        }
    }
}

impl From<PassCause> for Plan<'_> {
    fn from(cause: PassCause) -> Self {
        DecisionParts::from(cause).into()
    }
}
