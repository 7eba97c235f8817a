//! A usage as journals, results and reports write it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wire::reply::Usage;

/// Writes a [`Usage`] as `input`, `cacheHit` and `output`. A count is null where nobody gave one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct UsageRecord(#[serde(with = "Fields")] pub Usage);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Usage", rename_all = "camelCase")]
struct Fields {
    #[serde(rename = "input")]
    prompt: Option<u64>,
    cache_hit: Option<u64>,
    #[serde(rename = "output")]
    completion: Option<u64>,
    #[serde(skip)]
    reasoning: Option<u64>,
}

impl UsageRecord {
    /// A sum that starts here has no null.
    pub const ZERO: Self = Self(Usage::new(Some(0), Some(0), Some(0)));
}

impl From<Usage> for UsageRecord {
    fn from(usage: Usage) -> Self {
        Self(usage)
    }
}

impl fmt::Display for UsageRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.0.prompt, "in"),
            (self.0.cache_hit, "of them cache hits"),
            (self.0.completion, "out"),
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
