//! What tokens cost.

use std::{collections::BTreeMap, time::SystemTime};

use dsh_mimic::{Prices, Usage, provider::KnownModel};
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

/// What a model's replies are charged where the provider does not say.
#[derive(Clone, Copy)]
pub(crate) enum Tariff {
    Own(Prices),
    /// The off-peak prices, which rise in peak hours.
    DeepSeeks(Prices),
    Unknown,
}

/// One reply's part of the bill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    pub(crate) sent: Option<SystemTime>,
    pub(crate) usage: Usage,
    /// The provider's own figure.
    pub(crate) billed: Option<f64>,
}

impl Tariff {
    pub(crate) fn is_known(self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub(crate) fn dollars(self, charge: &Charge) -> f64 {
        charge.billed.unwrap_or_else(|| match self {
            Self::Own(prices) => charge.usage.cost(&prices),
            Self::DeepSeeks(prices) => {
                charge.usage.cost(&prices) * charge.sent.map_or(1.0, KnownModel::price_factor_at)
            }
            Self::Unknown => 0.0,
        })
    }
}

impl PriceList {
    pub(crate) fn tariff(&self, model: &str) -> Tariff {
        match self.0.get(model) {
            Some(own) => Tariff::Own(Prices::new(own.cache_hit.0, own.cache_miss.0, own.output.0)),
            None => KnownModel::prices_of(model).map_or(Tariff::Unknown, Tariff::DeepSeeks),
        }
    }

    /// The one price at which a report compares a model's trials, and where it comes from. A bill
    /// would favour the arm that happened to run off-peak.
    pub(crate) fn for_comparing(&self, model: &str) -> Option<(Prices, &'static str)> {
        let prices = match self.tariff(model) {
            Tariff::Own(prices) => return Some((prices, "the prices in your settings")),
            Tariff::DeepSeeks(prices) => prices,
            // OpenRouter's name for it, which may end in a build's date.
            Tariff::Unknown => {
                let name = model.strip_prefix("deepseek/")?;
                KnownModel::prices_of(
                    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'),
                )?
            }
        };
        Some((prices, KnownModel::PRICE_SOURCE))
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
