//! Why a chat's last reply is not the whole answer to the last thing that was asked.

use serde::{Deserialize, Serialize};

use crate::conversation::saved::Schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shortfall {
    /// The output limit cut the reply.
    OutputLimit,
    /// A later message got no reply, and was given back.
    Unanswered,
}

/// A [`Shortfall`] as it is saved.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Ending {
    schema: Schema,
    pub(super) reason: Shortfall,
}

impl From<Shortfall> for Ending {
    fn from(reason: Shortfall) -> Self {
        let schema = Schema;
        Self { schema, reason }
    }
}
