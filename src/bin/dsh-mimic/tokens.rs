//! Token counts that add up.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tokens {
    /// Cache hits included.
    pub(crate) input: u64,
    pub(crate) cache_hit: u64,
    pub(crate) output: u64,
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self {
            input: sum.input.saturating_add(more.input),
            cache_hit: sum.cache_hit.saturating_add(more.cache_hit),
            output: sum.output.saturating_add(more.output),
        })
    }
}
