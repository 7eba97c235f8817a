//! The exact test that shuffles the arms within each task.

use super::Pair;

/// Dropping tails below this keeps a sum of n tasks about √n wide, and clear of subnormal numbers.
const NEGLIGIBLE: f64 = 1e-150;

/// How often a shuffle puts the arm's passes at least as far from their mean as they are.
pub(crate) fn within_task_p(pairs: &[Pair]) -> f64 {
    let mut total = Passes::trimmed(0, &[1.0]);
    let (mut seen, mut mean) = (0.0, 0.0);
    for pair @ (a, b) in pairs {
        total = total.plus(&Passes::shuffled(pair));
        seen += a.passes as f64;
        mean += (a.passes + b.passes) as f64 * a.counted as f64 / (a.counted + b.counted) as f64;
    }
    // Rounding in the mean must not break the tie with the mirror image.
    let distance = (seen - mean).abs() - 1e-7;
    let tails = (total.least..)
        .zip(&total.chances)
        .filter(|(passes, _)| (*passes as f64 - mean).abs() >= distance);
    let p = tails.fold(0.0, |p, (_, chance)| p + chance);
    (p / total.chances.iter().sum::<f64>()).min(1.0)
}

/// The chance of each number of passes, from the least.
struct Passes {
    least: usize,
    chances: Vec<f64>,
}

impl Passes {
    /// The hypergeometric distribution of one task's passes that fall to the arm.
    fn shuffled((a, b): &Pair) -> Self {
        let passes = a.passes + b.passes;
        let least = passes.saturating_sub(b.counted);
        // Each weight follows from the last. As logarithms, they can't overflow.
        let (mut logs, mut log) = (vec![0.0], 0.0);
        for x in least..passes.min(a.counted) {
            let above = (a.counted - x) as f64 * (passes - x) as f64;
            let below = (x + 1) as f64 * (b.counted + x + 1 - passes) as f64;
            log += (above / below).ln();
            logs.push(log);
        }
        let peak = logs.iter().copied().fold(0.0, f64::max);
        let weights = logs.iter().map(|log| (log - peak).exp());
        let sum: f64 = weights.clone().sum();
        let chances: Vec<_> = weights.map(|weight| weight / sum).collect();
        Self::trimmed(least, &chances)
    }

    fn plus(&self, other: &Self) -> Self {
        let mut chances = vec![0.0; self.chances.len() + other.chances.len() - 1];
        for (shift, theirs) in other.chances.iter().enumerate() {
            for (sum, ours) in chances[shift..].iter_mut().zip(&self.chances) {
                *sum += ours * theirs;
            }
        }
        Self::trimmed(self.least + other.least, &chances)
    }

    fn trimmed(least: usize, chances: &[f64]) -> Self {
        let is_negligible = |chance: &&f64| **chance < NEGLIGIBLE;
        let start = chances.iter().take_while(is_negligible).count();
        let end = chances.len() - chances.iter().rev().take_while(is_negligible).count();
        Self {
            least: least + start,
            chances: chances[start..end].to_vec(),
        }
    }
}
