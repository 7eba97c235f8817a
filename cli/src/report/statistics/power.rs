//! What a comparison can detect, known before it runs by trying the report's own test on made-up trials.

use std::cmp::Ordering;

use super::{finding, random::Random};

const RUNS: usize = 1000;
/// 80% of the runs, and a margin for the luck of these ones.
const ENOUGH: usize = 820;
/// A larger comparison would take long to simulate, so its figure is scaled from one with this many
/// trials of a task, and this many in an arm.
const MOST_OF_A_TASK: usize = 10;
const MOST_IN_AN_ARM: usize = 150;

/// The smallest difference that the report finds in four runs of five, if there is one.
pub(crate) fn detectable_points(tasks: usize, trials: usize) -> Option<u32> {
    let of_a_task = trials.clamp(1, MOST_OF_A_TASK);
    let size = (tasks.min(MOST_IN_AN_ARM / of_a_task), of_a_task);
    if !finds_the_largest(size) {
        return None;
    }
    let points = Vec::from_iter(0..100)
        .partition_point(|&points| times_found(size, points, RUNS, 1) < ENOUGH);
    let scale = (size.0 * size.1) as f64 / (tasks as f64 * trials as f64);
    // Where the figure shrinks, the rates near one half, and vary more.
    let variance = |points: f64| 1.0 - (points / 100.0).powi(2) / 2.0;
    let scaled = points as f64 * scale.sqrt();
    Some((scaled * (variance(scaled) / variance(points as f64)).sqrt()).ceil() as u32)
}

/// How many tasks it takes to detect any difference at all.
pub(crate) fn fewest_tasks(trials: usize) -> usize {
    let is_enough = |tasks: &usize| finds_the_largest((*tasks, trials.min(MOST_OF_A_TASK)));
    (1..MOST_IN_AN_ARM)
        .find(is_enough)
        .unwrap_or(MOST_IN_AN_ARM)
}

/// An arm that always passes and one that never does leave nothing to luck.
fn finds_the_largest(size: (usize, usize)) -> bool {
    times_found(size, 100, 1, 1) == 1
}

/// The two pass rates lie either side of one half, where they vary most.
pub(super) fn times_found(
    (tasks, trials): (usize, usize),
    points: u32,
    runs: usize,
    seed: u64,
) -> usize {
    let (mut random, half) = (Random(seed), f64::from(points) / 200.0);
    let mut task = |_| {
        (
            random.score(0.5 + half, trials),
            random.score(0.5 - half, trials),
        )
    };
    let is_found =
        |_: &usize| finding(&Vec::from_iter((0..tasks).map(&mut task))) == Ordering::Greater;
    (0..runs).filter(is_found).count()
}
