//! How one request is made, beyond what its options say.

use super::Message;
use crate::layer::second_try::Budget;

/// How a reply is asked for, and how much of it the caller sees before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// Not streamed.
    Whole,
    /// Streamed, with every piece handed on.
    Streamed,
    /// The same, to a caller who can take pieces back, so that a cut stream can still be retried.
    Retractable,
    /// Streamed, but only retries, whole calls and the reply are handed on.
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    Gathered,
}

#[derive(Clone, Debug)]
pub(crate) struct Handling {
    pub(crate) delivery: Delivery,
    /// It goes before the history, and never joins it.
    pub(crate) prompt: Option<Message>,
    pub(crate) budget: Budget,
    /// Whether an answer that is a call in raw markup is an error.
    pub(crate) refuses_markup: bool,
}

impl From<Delivery> for Handling {
    fn from(delivery: Delivery) -> Self {
        Self {
            delivery,
            prompt: None,
            budget: Budget::default(),
            refuses_markup: false,
        }
    }
}
