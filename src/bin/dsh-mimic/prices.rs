//! What tokens cost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::tokens::Tokens;

const LISTED: &str = "DeepSeek's off-peak prices of 2026-12-26";

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `cache_hit`, `cache_miss` and `output`"
)]
pub(crate) struct Price {
    cache_hit: Dollars,
    cache_miss: Dollars,
    output: Dollars,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Dollars(pub(crate) f64);

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        if amount.is_finite() && amount >= 0.0 {
            Ok(Self(amount))
        } else {
            Err(format!("expected dollars, from 0, and not {amount}"))
        }
    }
}

impl std::str::FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.trim_start_matches('$').parse::<f64>();
        amount
            .map_err(|_| "expected dollars, such as 2.50")?
            .try_into()
    }
}

impl Price {
    pub(crate) fn of(self, tokens: Tokens) -> f64 {
        let misses = tokens.input.saturating_sub(tokens.cache_hit);
        let parts = [
            (tokens.cache_hit, self.cache_hit),
            (misses, self.cache_miss),
            (tokens.output, self.output),
        ];
        parts
            .iter()
            .map(|(count, price)| *count as f64 * price.0 / 1e6)
            .sum()
    }
}

/// The user's own prices, by model.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Prices(BTreeMap<String, Price>);

impl Prices {
    /// A model's price, and where it comes from.
    pub(crate) fn find(&self, model: &str) -> Option<(Price, &'static str)> {
        if let Some(own) = self.0.get(model) {
            return Some((*own, "the prices in your settings"));
        }
        let listed = match model {
            "deepseek-v4-pro" => [0.022, 0.66, 1.98],
            "deepseek-flash" | "deepseek-v4-flash" => [0.003, 0.15, 0.60],
            _ => return None,
        };
        let [cache_hit, cache_miss, output] = listed.map(Dollars);
        Some((
            Price {
                cache_hit,
                cache_miss,
                output,
            },
            LISTED,
        ))
    }
}
