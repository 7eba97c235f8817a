//! Intervals and tests for shares.

/// Hits out of trials.
#[derive(Clone, Copy, Debug)]
pub(super) struct Proportion {
    pub(super) hits: u64,
    pub(super) trials: u64,
}

impl Proportion {
    pub(super) fn fraction(self) -> Option<f64> {
        (self.trials > 0).then(|| self.hits as f64 / self.trials as f64)
    }

    /// The 95% Wilson score interval.
    pub(super) fn wilson(self) -> Option<[f64; 2]> {
        const Z: f64 = 1.959_963_984_540_054;
        let (share, trials) = (self.fraction()?, self.trials as f64);
        let weight = Z * Z / trials;
        let centre = share + weight / 2.0;
        let reach = Z * ((share * (1.0 - share) + weight / 4.0) / trials).sqrt();
        Some([centre - reach, centre + reach].map(|bound| (bound / (1.0 + weight)).clamp(0.0, 1.0)))
    }

    /// Fisher's exact two-sided p: the chance of every table that is no likelier than this one.
    ///
    /// It works in logarithms. statrs does not, and is far off at 1,000 trials an arm.
    pub(super) fn fisher(self, other: Self) -> Option<f64> {
        self.fraction().and(other.fraction())?;
        let (hits, trials) = (self.hits + other.hits, self.trials + other.trials);
        let mut ln_factorial = vec![0.0];
        for n in 1..=trials {
            ln_factorial.push(ln_factorial[n as usize - 1] + (n as f64).ln());
        }
        let ln_choose = |n: u64, k: u64| {
            ln_factorial[n as usize] - ln_factorial[k as usize] - ln_factorial[(n - k) as usize]
        };
        let chance = |ours| {
            (ln_choose(self.trials, ours) + ln_choose(other.trials, hits - ours)
                - ln_choose(trials, hits))
            .exp()
        };
        // Rounding must not tell two equally likely tables apart.
        let bound = chance(self.hits) * (1.0 + 1e-7);
        let tables = hits.saturating_sub(other.trials)..=hits.min(self.trials);
        Some(
            tables
                .map(chance)
                .filter(|&chance| chance <= bound)
                .sum::<f64>()
                .min(1.0),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Proportion;

    fn share(hits: u64, trials: u64) -> Proportion {
        Proportion { hits, trials }
    }

    #[test]
    fn the_published_studys_values_are_reproduced() {
        let percent = |share: Proportion| {
            share
                .wilson()
                .unwrap()
                .map(|bound| format!("{:.1}", bound * 100.0))
        };
        assert_eq!(percent(share(26, 40)), ["49.5", "77.9"]);
        assert_eq!(percent(share(9, 40)), ["12.3", "37.5"]);
        assert_eq!(
            format!("{:.6}", share(26, 40).fisher(share(9, 40)).unwrap()),
            "0.000255"
        );
        assert_eq!(
            (share(0, 0).wilson(), share(0, 0).fisher(share(1, 1))),
            (None, None)
        );
    }

    #[test]
    fn fisher_agrees_with_exact_integer_arithmetic() {
        for ([a, of_a, b, of_b], expected) in [
            ([0, 3, 0, 3], 1.000000e+00),
            ([3, 3, 0, 3], 1.000000e-01),
            ([1, 1, 0, 9], 1.000000e-01),
            ([5, 10, 5, 10], 1.000000e+00),
            ([8, 10, 2, 10], 2.301414e-02),
            ([1, 12, 7, 9], 2.167183e-03),
            ([90, 200, 70, 195], 8.126145e-02),
            ([520, 1000, 470, 1000], 2.839370e-02),
            ([5100, 10000, 4900, 10000], 4.887353e-03),
        ] {
            let p = share(a, of_a).fisher(share(b, of_b)).unwrap();
            assert!((p / expected - 1.0).abs() < 1e-5, "{p}, not {expected}");
        }
    }
}
