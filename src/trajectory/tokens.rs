//! Token counts as the journal and the reports write them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wire::reply::Usage;

/// A count is null where nobody gave one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tokens {
    /// Cache hits included.
    pub(super) input: Option<u64>,
    pub(super) cache_hit: Option<u64>,
    pub(super) output: Option<u64>,
}

impl Tokens {
    pub(super) fn add(&mut self, more: Self) {
        self.input = sum([self.input, more.input]);
        self.cache_hit = sum([self.cache_hit, more.cache_hit]);
        self.output = sum([self.output, more.output]);
    }
}

/// The sum of the counts that are known.
pub(super) fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

impl From<Usage> for Tokens {
    fn from(usage: Usage) -> Self {
        Self {
            input: usage.prompt_tokens(),
            cache_hit: usage.cache_hit_tokens(),
            output: usage.completion_tokens(),
        }
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.input, "in"),
            (self.cache_hit, "of them cache hits"),
            (self.output, "out"),
        ];
        let known: Vec<_> = counts
            .iter()
            .filter_map(|(count, what)| Some(format!("{} {what}", (*count)?)))
            .collect();
        f.write_str(&if known.is_empty() {
            "unknown".into()
        } else {
            known.join(", ")
        })
    }
}
