//! Comparisons of two equal arms, under a provider whose faults are anything but fair.

use dsh_mimic::trajectory::UsageRecord;

use super::{statistics::random::Random, summary::Summary, verdict::Finding};
use crate::{
    prices::PriceList,
    results::{Arm, Outcome, Results, Trial},
};

const ARMS: [&str; 2] = ["mimic", "native"];
const COMPARISONS: usize = 1000;

#[derive(Clone, Copy, Debug)]
struct World {
    tasks: usize,
    trials: u32,
    /// For each arm, the chance that a request fails.
    faults: [f64; 2],
    /// The requests of an attempt that would pass, and of one that would fail.
    lengths: [i32; 2],
    /// How often the command is run.
    runs: usize,
}

impl World {
    fn compare(self, random: &mut Random) -> Results {
        let arm = |name: &str| Arm {
            name: name.into(),
            model: String::new(),
            effort: None,
        };
        let mut results = Results {
            arms: ARMS.map(arm).into(),
            tasks: (0..self.tasks).map(|task| task.to_string()).collect(),
            planned: self.trials,
            ..Results::default()
        };
        for task in &results.tasks {
            let rate = random.fraction();
            for (number, arm) in (1..=self.trials).flat_map(|number| [(number, 0), (number, 1)]) {
                let mut attempts = Vec::<Trial>::new();
                while attempts.len() < self.runs && !attempts.iter().any(|it| it.outcome.counts()) {
                    let (outcome, has_reply) = self.attempt(rate, arm, random);
                    attempts.push(Trial {
                        task: task.clone(),
                        arm: ARMS[arm].into(),
                        number,
                        outcome,
                        detail: None,
                        seconds: 1.0,
                        tokens: has_reply.then_some(UsageRecord::ZERO),
                        served_by: Vec::new(),
                        version: None,
                        folder: "".into(),
                    });
                }
                results.trials.extend(attempts.pop());
                results.discarded.extend(attempts);
            }
        }
        results
    }

    /// Its outcome, and whether any request was answered.
    fn attempt(self, rate: f64, arm: usize, random: &mut Random) -> (Outcome, bool) {
        let passes = random.fraction() < rate;
        let length = self.lengths[usize::from(!passes)];
        match (0..length).find(|_| random.fraction() < self.faults[arm]) {
            Some(answered) => (Outcome::ProviderFailure, answered > 0),
            None if passes => (Outcome::Pass, true),
            None => (Outcome::Fail, true),
        }
    }
}

#[test]
fn equal_arms_are_told_apart_no_more_than_5_times_in_100() {
    let mut random = Random(1);
    for (tasks, trials, faults, lengths, runs) in [
        (30, 3, [0.0, 0.0], [5, 5], 1),
        (8, 2, [0.1, 0.0], [2, 20], 2),
        (30, 3, [0.1, 0.0], [2, 20], 1),
        (30, 3, [0.05, 0.01], [3, 30], 9),
        (30, 3, [0.1, 0.0], [20, 2], 9),
        (60, 1, [0.01, 0.05], [30, 3], 2),
    ] {
        let world = World {
            tasks,
            trials,
            faults,
            lengths,
            runs,
        };
        let (mut announced, mut by_counted_trials) = (0, 0);
        for _ in 0..COMPARISONS {
            let summary = Summary::new(world.compare(&mut random), &PriceList::default()).unwrap();
            let comparison = &summary.comparisons[0];
            let passing = &comparison.passing;
            let is_clear = passing
                .difference
                .and_then(|it| it.interval_clear_of_zero())
                .is_some();
            by_counted_trials += usize::from(is_clear && passing.p < Some(0.05));
            announced += usize::from(
                [Finding::Better, Finding::Worse].contains(&comparison.verdict.finding),
            );
        }
        println!(
            "{announced} announced, of {by_counted_trials} that the counted trials show: {world:?}"
        );
        assert!(announced * 20 <= COMPARISONS);
    }
}
