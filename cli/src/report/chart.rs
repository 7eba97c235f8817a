//! The intervals, laid out on an axis from 0 to 1 whose middle means no difference.

use super::{
    numbers::{p_value, points},
    statistics::Estimate,
    summary::{Comparison, Summary},
};

pub(super) struct Chart {
    pub(super) title: String,
    /// At the left end, the middle and the right end.
    pub(super) ticks: [String; 3],
    pub(super) bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub(super) arm: String,
    pub(super) figures: String,
    pub(super) point: f64,
    pub(super) span: Option<[f64; 2]>,
}

/// Those that have something to show.
pub(super) fn charts(summary: &Summary) -> Vec<Chart> {
    let Some(Comparison { baseline, .. }) = summary.comparisons.first() else {
        return Vec::new();
    };
    let all = [passes(summary, baseline), cost(summary, baseline)];
    all.into_iter().filter(|it| !it.bars.is_empty()).collect()
}

fn passes(summary: &Summary, baseline: &str) -> Chart {
    let comparisons = summary.comparisons.iter();
    let rows = comparisons.filter_map(|it| Some((it, it.passing.difference?, it.passing.p?)));
    let reach = farthest(rows.clone().map(|row| row.1), f64::abs);
    let end = first_beyond(reach, [0.05, 0.1, 0.25, 0.5, 0.75, 1.0]);
    let bars = rows.map(|(comparison, difference, p)| {
        let figures = format!("{}, {}", written(difference, signed), p_value(p));
        Bar::new(comparison, figures, difference, |value| value / end)
    });
    let tick = |value: f64| format!("{:+.0}", value * 100.0);
    Chart {
        title: format!("Pass rate against {baseline}, in points (95% interval)"),
        ticks: [tick(-end), "0".into(), tick(end)],
        bars: bars.collect(),
    }
}

/// On a logarithmic axis, where half is as far from the middle as double.
fn cost(summary: &Summary, baseline: &str) -> Chart {
    let comparisons = summary.comparisons.iter();
    let rows = comparisons.filter_map(|it| Some((it, it.cost_ratio?)));
    let reach = farthest(rows.clone().map(|row| row.1), |it| it.max(1.0 / it));
    let end = first_beyond(reach, [1.25, 2.0, 4.0, 10.0, 100.0]);
    let bars = rows.map(|(comparison, ratio)| {
        let figures = written(ratio, |value| format!("{value:.2}x"));
        Bar::new(comparison, figures, ratio, |value| value.log(end))
    });
    Chart {
        title: format!("Cost against {baseline}, as a ratio (95% interval)"),
        ticks: [1.0 / end, 1.0, end].map(|value| format!("{value}x")),
        bars: bars.collect(),
    }
}

impl Bar {
    /// `scale` gives -1 and 1 at the axis's ends.
    fn new(of: &Comparison, figures: String, at: Estimate, scale: impl Fn(f64) -> f64) -> Self {
        let place = |value| f64::midpoint(scale(value).clamp(-1.0, 1.0), 1.0);
        Self {
            arm: of.arm.clone(),
            figures,
            point: place(at.value),
            span: at.interval.map(|ends| ends.map(place)),
        }
    }
}

fn farthest(estimates: impl Iterator<Item = Estimate>, distance: fn(f64) -> f64) -> f64 {
    let ends = estimates.flat_map(|it| it.interval.unwrap_or([it.value; 2]));
    ends.map(distance).fold(0.0, f64::max)
}

fn first_beyond<const N: usize>(reach: f64, ends: [f64; N]) -> f64 {
    let first = ends.into_iter().find(|end| *end >= reach);
    first.unwrap_or(ends[N - 1])
}

fn signed(fraction: f64) -> String {
    match points(fraction.abs()) {
        size if size == "0.0" => size,
        size if fraction < 0.0 => format!("-{size}"),
        size => format!("+{size}"),
    }
}

fn written(estimate: Estimate, number: fn(f64) -> String) -> String {
    let value = number(estimate.value);
    match estimate.interval.map(|ends| ends.map(number)) {
        Some([low, high]) => format!("{value} ({low} to {high})"),
        None => format!("{value} (no interval)"),
    }
}
