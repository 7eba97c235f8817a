//! What tokens cost.

use std::collections::BTreeMap;

use dsh_mimic::{Prices, provider::KnownModel};
use serde::{Deserialize, Serialize};

/// The setting `prices`: the user's own, by model.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PriceList(BTreeMap<String, Entry>);

/// [`Prices`] as a settings file must give them, with no unknown key and no negative amount.
#[derive(Clone, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `cache_hit`, `cache_miss` and `output`"
)]
struct Entry {
    cache_hit: Dollars,
    cache_miss: Dollars,
    output: Dollars,
}

impl PriceList {
    /// A model's prices, and where they come from.
    pub(crate) fn find(&self, model: &str) -> Option<(Prices, &'static str)> {
        if let Some(own) = self.0.get(model) {
            let prices = Prices::new(own.cache_hit.0, own.cache_miss.0, own.output.0);
            return Some((prices, "the prices in your settings"));
        }
        Some((KnownModel::prices_of(model)?, KnownModel::PRICE_SOURCE))
    }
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
