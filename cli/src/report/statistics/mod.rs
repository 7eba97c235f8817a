//! The statistics of a comparison, in which the unit is the task. docs/reference/eval.md has the
//! method.
//!
//! `student` is the t distribution, and `shuffle` the permutation test. `power` estimates what a
//! comparison can detect, and `random` gives reproducible random numbers.

pub(crate) mod power;
pub(super) mod random;
mod shuffle;
mod student;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use serde::Serialize;
pub(super) use shuffle::within_task_p;

/// A p below this is more than chance.
pub(super) const LEVEL: f64 = 0.05;
/// The normal quantiles for a two-sided 5% test and for 80% power, added.
const POWER_FACTOR: f64 = 2.801_585_218;

/// One arm's counted trials of one task.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Score {
    pub(super) passes: usize,
    pub(super) counted: usize,
}

impl Score {
    pub(super) fn rate(self) -> f64 {
        self.passes as f64 / self.counted as f64
    }
}

/// An arm's score and the baseline's, each of one trial or more.
pub(super) type Pair = (Score, Score);

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Estimate {
    pub(super) value: f64,
    /// At 95%. One task has none.
    pub(super) interval: Option<[f64; 2]>,
}

impl Estimate {
    pub(super) fn interval_clear_of_zero(self) -> Option<[f64; 2]> {
        self.interval
            .filter(|[low, high]| *low > 0.0 || *high < 0.0)
    }
}

/// How the arm compares with the baseline. They are equal unless the interval and the test agree.
pub(super) fn finding(pairs: &[Pair]) -> Ordering {
    match difference(pairs).and_then(|(it, _)| it.interval_clear_of_zero()) {
        Some([low, _]) if within_task_p(pairs) < LEVEL => low.total_cmp(&0.0),
        _ => Ordering::Equal,
    }
}

/// The mean difference in pass rate, and the variance of one task's difference.
pub(super) fn difference(pairs: &[Pair]) -> Option<(Estimate, f64)> {
    let differences: Vec<_> = pairs.iter().map(|(a, b)| a.rate() - b.rate()).collect();
    let value = mean(differences.iter().copied())?;
    // A few tasks often agree by luck, and their sample variance then claims a certainty.
    let floor = mean(pairs.iter().map(chance_variance))?;
    let variance = sample_variance(&differences).unwrap_or(0.0).max(floor);
    let interval = margin(variance, pairs.len())
        .map(|margin| [(value - margin).max(-1.0), (value + margin).min(1.0)]);
    Some((Estimate { value, interval }, variance))
}

/// The variance of a task's difference if both arms had its pooled pass rate.
fn chance_variance((a, b): &Pair) -> f64 {
    let rate = ((a.passes + b.passes) as f64 + 0.5) / (a.counted + b.counted + 1) as f64;
    rate * (1.0 - rate) * (1.0 / a.counted as f64 + 1.0 / b.counted as f64)
}

/// The ratio of two sums over tasks. There is none where the second is zero.
pub(super) fn ratio(pairs: &[(f64, f64)]) -> Option<Estimate> {
    let below = mean(pairs.iter().map(|pair| pair.1))?;
    let value = mean(pairs.iter().map(|pair| pair.0))? / below;
    let residuals: Vec<_> = pairs.iter().map(|(x, y)| x - value * y).collect();
    let interval = sample_variance(&residuals)
        .and_then(|variance| margin(variance, pairs.len()))
        .map(|margin| (margin / below / value).exp())
        .filter(|factor| factor.is_finite())
        .map(|factor| [value / factor, value * factor]);
    value.is_finite().then_some(Estimate { value, interval })
}

/// The smallest difference that this many tasks detect, given the variance of one task's difference.
/// It is the normal approximation, which is too small for few tasks.
pub(super) fn detectable(variance: f64, tasks: usize) -> f64 {
    POWER_FACTOR * (variance / tasks as f64).sqrt()
}

/// How many tasks it takes to detect a difference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Needed {
    pub(super) difference: f64,
    pub(super) tasks: usize,
}

/// For the largest of 10 points, 5, 2, 1, 0.5 and so on that takes more tasks than there are.
pub(super) fn needed(variance: f64, tasks_now: usize) -> Option<Needed> {
    let steps = (2..9).flat_map(|power| [10.0, 5.0, 2.0].map(|step| step / 10f64.powi(power)));
    let mut all = steps.map(|difference| Needed {
        difference,
        tasks: (variance * (POWER_FACTOR / difference).powi(2)).ceil() as usize,
    });
    all.find(|needed| needed.tasks > tasks_now)
}

/// Half the width of a mean's 95% interval.
fn margin(variance: f64, tasks: usize) -> Option<f64> {
    (tasks > 1).then(|| student::quantile_975(tasks - 1) * (variance / tasks as f64).sqrt())
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn sample_variance(values: &[f64]) -> Option<f64> {
    let mean = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|it| (it - mean).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}
