//! How two arms differ, and the answer in one sentence.

use serde::Serialize;

use super::{
    numbers::{count, p_value, points},
    statistics::{self, Estimate, Needed},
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
    pub(super) fn new(pairs: &[statistics::Pair]) -> Self {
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
    finding: Finding,
    #[serde(rename = "verdict")]
    pub(super) sentence: String,
    /// Why the interval and the p point different ways, where they do.
    pub(super) caveat: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Finding {
    Better,
    Worse,
    CantTell,
    NoData,
}

impl Verdict {
    /// A difference is claimed only where the interval and the test agree on it.
    pub(super) fn new(arm: &str, baseline: &str, passing: &Passing) -> Self {
        let Some((difference, p)) = passing.difference.zip(passing.p) else {
            return Self {
                finding: Finding::NoData,
                sentence: format!(
                    "Nothing to compare yet: no task has a counted trial of both {arm} and {baseline}."
                ),
                caveat: None,
            };
        };
        let clear_of_zero = difference
            .interval
            .filter(|[low, high]| *low > 0.0 || *high < 0.0);
        let is_beyond_chance = p < 0.05;
        if let Some([low, high]) = clear_of_zero
            && is_beyond_chance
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
        let caveat = if clear_of_zero.is_some() {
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
        let remedy = passing.needed.map_or_else(String::new, |needed| {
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
