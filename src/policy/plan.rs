//! What a decision asks the layer to do.

use super::{
    PromoteOn,
    decision::{DecisionParts, Obstacle},
};
use crate::{
    Stage,
    wire::{CallMap, request::Rewrite},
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
}

impl From<DecisionParts> for Plan<'_> {
    fn from(decision: DecisionParts) -> Self {
        Self {
            decision,
            next_stage: None,
            rewrite: None,
            promote_on: None,
            translation: None,
        }
    }
}

impl From<Obstacle> for Plan<'_> {
    fn from(obstacle: Obstacle) -> Self {
        DecisionParts::from(obstacle).into()
    }
}
