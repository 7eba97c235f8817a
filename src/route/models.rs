//! What is known of each model. A new one is a row.

use std::time::SystemTime;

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

    /// What DeepSeek multiplies those prices by, for a request that is sent at this time. China's
    /// public holidays have no peak hours, but are taken for working days.
    pub fn price_factor_at(time: SystemTime) -> f64 {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
        let hours = since_epoch.unwrap_or_default().as_secs() / 3600;
        // 1970 began on a Thursday.
        let days_since_monday = (hours / 24 + 3) % 7;
        let is_peak = days_since_monday < 5 && matches!(hours % 24, 1..4 | 6..10);
        if is_peak { 2.0 } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_double_in_the_peak_hours_of_weekdays() {
        const MONDAY: u64 = 1_798_416_000; // 2026-12-28
        let doubled = (0..7 * 24).filter(|hour| {
            let since_epoch = std::time::Duration::from_secs(MONDAY + hour * 3600);
            KnownModel::price_factor_at(SystemTime::UNIX_EPOCH + since_epoch) > 1.5
        });
        let peak = (0..5).flat_map(|day| [1, 2, 3, 6, 7, 8, 9].map(|hour| day * 24 + hour));
        assert_eq!(Vec::from_iter(doubled), Vec::from_iter(peak));
    }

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
