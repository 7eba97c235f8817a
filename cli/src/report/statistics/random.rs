//! Numbers that look random, and are the same in every run.

use super::Score;

/// A linear congruential generator, from its seed.
pub(in crate::report) struct Random(pub(in crate::report) u64);

impl Random {
    pub(in crate::report) fn fraction(&mut self) -> f64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(super) fn score(&mut self, rate: f64, trials: usize) -> Score {
        Score {
            passes: (0..trials).filter(|_| self.fraction() < rate).count(),
            counted: trials,
        }
    }
}
