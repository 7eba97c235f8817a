//! What is known of each model. A new one is a row.

use crate::wire::reply::Prices;

/// The context windows and prices of DeepSeek's models, as this release knows them.
#[derive(Debug)]
pub struct KnownModel {
    /// DeepSeek's name for it.
    pub(super) name: &'static str,
    /// Part of its name at every provider, and of the names of models with the same window.
    family: &'static str,
    /// In tokens.
    window: u32,
    prices: Prices,
}

pub(super) const V4_PRO: KnownModel = KnownModel {
    name: "deepseek-v4-pro",
    family: "deepseek-v4",
    window: 1_000_000,
    prices: Prices::new(0.022, 0.66, 1.98),
};

/// Globs for the ids that name V4 Pro's August build by its date. A host may put a path before one,
/// and a variant after it.
pub(crate) const AUGUST_BUILD: [&str; 3] = [
    "*deepseek-v4-pro-0813*",
    "*deepseek-v4-pro:0813*",
    "*deepseek-v4-pro-ga-260813*",
];

const V4_FLASH: KnownModel = KnownModel {
    name: "deepseek-v4-flash",
    family: "deepseek-v4",
    window: 1_000_000,
    prices: Prices::new(0.003, 0.15, 0.60),
};

const FLASH: KnownModel = KnownModel {
    name: "deepseek-flash",
    family: "deepseek-flash",
    ..V4_FLASH
};

const MODELS: &[KnownModel] = &[V4_PRO, V4_FLASH, FLASH];

impl KnownModel {
    /// Where the table's prices come from.
    pub const PRICE_SOURCE: &str = "DeepSeek's off-peak prices of 2026-12-26";

    /// A model's context window in tokens, under any provider's name for it.
    pub fn window_of(name: &str) -> Option<u32> {
        let name = name.to_ascii_lowercase();
        let model = MODELS.iter().find(|model| name.contains(model.family))?;
        Some(model.window)
    }

    /// Only under DeepSeek's own name, since other providers charge their own prices.
    pub fn prices_of(name: &str) -> Option<Prices> {
        let model = MODELS.iter().find(|model| model.name == name)?;
        Some(model.prices)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_goes_by_the_family_and_a_price_by_the_exact_name() {
        for (name, window, has_prices) in [
            ("deepseek-v4-pro", Some(1_000_000), true),
            ("deepseek-flash", Some(1_000_000), true),
            ("deepseek-ai/DeepSeek-V4-Pro", Some(1_000_000), false),
            ("deepseek-chat", None, false),
        ] {
            assert_eq!(KnownModel::window_of(name), window, "{name}");
            assert_eq!(KnownModel::prices_of(name).is_some(), has_prices, "{name}");
        }
    }
}
