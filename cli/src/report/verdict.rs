//! How two arms differ, and the answer in one sentence.

use serde::Serialize;

use super::{
    numbers::{count, p_value, points},
    statistics::{self, Estimate, Needed, Pair},
};

/// How two arms differ in passes, over the tasks at which both have a counted trial.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Passing {
    pub(super) paired_tasks: usize,
    pub(super) difference: Option<Estimate>,
    pub(super) p: Option<f64>,
    pub(super) detectable: Option<f64>,
    pub(super) needed: Option<Needed>,
}

impl Passing {
    pub(super) fn new(pairs: &[Pair]) -> Self {
        let Some((difference, variance)) = statistics::difference(pairs) else {
            return Self::default();
        };
        Self {
            paired_tasks: pairs.len(),
            difference: Some(difference),
            p: Some(statistics::within_task_p(pairs)),
            detectable: Some(statistics::detectable(variance, pairs.len())),
            needed: statistics::needed(variance, pairs.len()),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Verdict {
    pub(super) finding: Finding,
    #[serde(rename = "verdict")]
    pub(super) sentence: String,
    /// Why no difference is claimed, where the figures seem to show one.
    pub(super) caveat: Option<String>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Finding {
    Better,
    Worse,
    CantTell,
    NoData,
}

impl Verdict {
    /// A difference is claimed only where the interval and the test agree on it, and still do when
    /// every attempt that was not counted is scored against the arm that leads.
    pub(super) fn new(
        arm: &str,
        baseline: &str,
        passing: &Passing,
        against_leader: &[Pair],
    ) -> Self {
        let Some((difference, p)) = passing.difference.zip(passing.p) else {
            return Self {
                finding: Finding::NoData,
                sentence: format!(
                    "Nothing to compare yet: no task has a counted trial of both {arm} and {baseline}."
                ),
                caveat: None,
            };
        };
        let clear_of_zero = difference.interval_clear_of_zero();
        let is_beyond_chance = p < statistics::LEVEL;
        let found = clear_of_zero.filter(|_| is_beyond_chance);
        if let Some([low, high]) = found
            && statistics::finding(against_leader) == low.total_cmp(&0.0)
        {
            let (finding, more, least, most) = if low > 0.0 {
                (Finding::Better, "more", low, high)
            } else {
                (Finding::Worse, "less", -high, -low)
            };
            let [by, least, most] = [difference.value.abs(), least, most].map(points);
            return Self {
                finding,
                sentence: format!(
                    "On tasks like these, {arm} passes {more} often than {baseline}, by {by} points (95% interval: {least} to {most})."
                ),
                caveat: None,
            };
        }

        let p = p_value(p);
        let caveat = if found.is_some() {
            let (leader, other) = if difference.value > 0.0 {
                (arm, baseline)
            } else {
                (baseline, arm)
            };
            Some(format!(
                "The counted trials favour {leader}, but the attempts that were counted apart or discarded could explain that: those of {leader} may have been failing, or those of {other} passing."
            ))
        } else if clear_of_zero.is_some() {
            Some(format!(
                "The interval leaves out zero, but it is approximate, and the exact test finds that chance could give these trials ({p})."
            ))
        } else if is_beyond_chance {
            Some(format!(
                "On the tasks that were run, the difference is more than chance ({p}), but they are too few or too unlike to show that it holds on others."
            ))
        } else {
            None
        };
        let tasks = count(passing.paired_tasks, "task");
        // More tasks would not help against attempts that are lost.
        let needed = passing.needed.filter(|_| found.is_none());
        let remedy = needed.map_or_else(String::new, |needed| {
            let (tasks, size) = (count(needed.tasks, "task"), needed.difference * 100.0);
            let size = size as f32;
            format!(": it would take about {tasks} to detect a {size}-point difference")
        });
        Self {
            finding: Finding::CantTell,
            sentence: format!(
                "Can't tell from {tasks} whether {arm} passes more or less often than {baseline}{remedy}."
            ),
            caveat,
        }
    }
}
