//! Token counts.

use std::{
    iter::Sum,
    ops::{Add, AddAssign},
};

use serde::{Deserialize, Serialize};

use super::Prices;

/// The tokens that a reply cost. A count is `None` where the provider gave none.
///
/// Usages add up count by count, and a sum has `None` only where every term has. It serializes
/// under the names of its methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    #[serde(rename = "prompt_tokens")]
    pub(crate) prompt: Option<u64>,
    #[serde(rename = "cache_hit_tokens")]
    pub(crate) cache_hit: Option<u64>,
    #[serde(rename = "completion_tokens")]
    pub(crate) completion: Option<u64>,
    #[serde(rename = "reasoning_tokens")]
    pub(crate) reasoning: Option<u64>,
}

impl Usage {
    /// From the counts of input tokens, of the cache hits among them, and of output tokens.
    pub const fn new(prompt: Option<u64>, cache_hit: Option<u64>, completion: Option<u64>) -> Self {
        Self {
            prompt,
            cache_hit,
            completion,
            reasoning: None,
        }
    }

    /// The share of the prompt's tokens that were cached, from 0 to 1.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let (hits, prompt) = (self.cache_hit?, self.prompt?);
        (prompt > 0).then(|| hits as f64 / prompt as f64)
    }

    /// Input tokens, cache hits included.
    pub fn prompt_tokens(&self) -> Option<u64> {
        self.prompt
    }

    /// Input tokens served from the provider's prefix cache.
    pub fn cache_hit_tokens(&self) -> Option<u64> {
        self.cache_hit
    }

    /// Output tokens, reasoning included.
    pub fn completion_tokens(&self) -> Option<u64> {
        self.completion
    }

    /// Output tokens spent on reasoning.
    pub fn reasoning_tokens(&self) -> Option<u64> {
        self.reasoning
    }

    /// The cost in dollars. A count that the provider left out is taken as zero.
    pub fn cost(&self, prices: &Prices) -> f64 {
        let hits = self.cache_hit.unwrap_or(0);
        let misses = self.prompt.unwrap_or(0).saturating_sub(hits);
        let output = self.completion.unwrap_or(0);
        let dollars = |tokens: u64, price: f64| tokens as f64 * price / 1e6;
        dollars(hits, prices.cache_hit)
            + dollars(misses, prices.cache_miss)
            + dollars(output, prices.output)
    }

    /// Keeps the latest of each count.
    pub(crate) fn update(&mut self, newer: Self) {
        self.prompt = newer.prompt.or(self.prompt);
        self.cache_hit = newer.cache_hit.or(self.cache_hit);
        self.completion = newer.completion.or(self.completion);
        self.reasoning = newer.reasoning.or(self.reasoning);
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let add =
            |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        Self {
            prompt: add(self.prompt, other.prompt),
            cache_hit: add(self.cache_hit, other.cache_hit),
            completion: add(self.completion, other.completion),
            reasoning: add(self.reasoning, other.reasoning),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}
