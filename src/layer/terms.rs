//! What this layer leaves to a layer for second tries that stands outside it.

use crate::{
    PromoteOn,
    conversation::Ticket,
    wire::{
        Format,
        reply::{Answer, Screening},
    },
};

/// On the extensions of a readable response that may be discarded.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub(crate) format: Format,
    pub(crate) screening: Screening,
    /// Only the reply that the caller gets may promote, and only the outer layer knows which that is.
    pub(crate) promotion: Option<Promotion>,
}

/// A conversation that waits for a reply's verdict.
#[derive(Clone, Debug)]
pub(crate) struct Promotion {
    pub(super) rule: PromoteOn,
    pub(super) ticket: Ticket,
}

impl Promotion {
    pub(crate) fn decide(self, answer: Answer) {
        if self.rule.is_met_by(answer) {
            self.ticket.promote();
        }
    }
}
