//! What tokens cost.

use serde::{Deserialize, Serialize};

use super::identity::reply_in;

/// Dollars per million tokens, for [`Usage::cost`](super::Usage::cost).
///
/// Prices change, and differ by model and hour, so take them from your provider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    pub(super) cache_hit: f64,
    pub(super) cache_miss: f64,
    pub(super) output: f64,
}

impl Prices {
    /// The prices of input that the prefix cache serves, of other input, and of output.
    pub const fn new(cache_hit: f64, cache_miss: f64, output: f64) -> Self {
        Self {
            cache_hit,
            cache_miss,
            output,
        }
    }
}

/// The dollars that an event says its reply cost.
pub(super) fn billed_in(event: &str) -> Option<f64> {
    let cost = reply_in(event).object("usage")?.get("cost")?;
    let dollars: f64 = cost.0.parse().ok()?;
    (dollars.is_finite() && dollars >= 0.0).then_some(dollars)
}
