//! What a decision asks the layer to do.

use super::{
    PromoteOn,
    decision::{DecisionParts, Obstacle},
};
use crate::{
    Stage, ToolCall,
    wire::{CallMap, reply::Screening, request::Rewrite},
};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) decision: DecisionParts,
    /// The stage that the request puts its conversation in. One that passes moves none.
    pub(crate) next_stage: Option<Stage>,
    pub(crate) rewrite: Option<Rewrite<'a>>,
    /// Set where the reply may promote.
    pub(crate) promote_on: Option<PromoteOn>,
    pub(crate) translation: Option<Box<dyn CallMap>>,
    /// Set where the reply may only look: whether a call does.
    pub(crate) is_look: Option<fn(&ToolCall) -> bool>,
    /// Set where the policy wants a second try for some reply.
    pub(crate) screening: Option<Screening>,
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
            screening: None,
        }
    }
}

impl From<Obstacle> for Plan<'_> {
    fn from(obstacle: Obstacle) -> Self {
        DecisionParts::from(obstacle).into()
    }
}
