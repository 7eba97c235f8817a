//! The statistics of a comparison, in which the unit is the task.

/// The normal quantiles for a two-sided 5% test and for 80% power, added.
const POWER_FACTOR: f64 = 2.801_585_218;

/// The smallest difference that this many tasks detect, given the variance of one task's difference.
pub(crate) fn detectable(variance: f64, tasks: usize) -> f64 {
    POWER_FACTOR * (variance / tasks as f64).sqrt()
}
