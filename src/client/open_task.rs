//! What an agent's task leaves open in a chat, so that another process can go on with it.

use serde::{Deserialize, Serialize};

use crate::conversation::saved::Schema;

/// A saved chat has it only while it says something.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct OpenTask {
    pub(super) schema: Schema,
    /// How many of the last messages were accepted, and have had no reply.
    #[serde(default)]
    pub(super) unsent: usize,
    /// How many of those the last save is known to hold.
    #[serde(skip)]
    pub(super) saved_unsent: usize,
    /// The id of the call that waits for approval.
    pub(super) waiting: Option<String>,
}

impl OpenTask {
    pub(super) fn is_empty(&self) -> bool {
        self.unsent == 0 && self.waiting.is_none()
    }
}
