//! A report's figures. Their JSON is what `--json` prints.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use dsh_mimic::__cli::{Prices, Usage, UsageRecord};
use serde::Serialize;

use super::{
    statistics::{self, Estimate, Score, mean},
    verdict::{Passing, Verdict},
};
use crate::{
    prices::PriceList,
    results::{Arm, Outcome, Results, Trial},
};

const SCHEMA: u64 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    schema: u64,
    pub(super) note: Option<String>,
    pub(super) planned_trials: u32,
    /// The last is the baseline.
    pub(super) arms: Vec<Totals>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) tasks: Vec<Task>,
}

/// Its tokens, cost and time are those of its counted trials.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals {
    pub(super) name: String,
    pub(super) model: String,
    #[serde(flatten)]
    pub(super) score: Score,
    pub(super) pass_rate: Option<f64>,
    pub(super) apart: Vec<Apart>,
    pub(super) not_run: usize,
    pub(super) trials_with_tokens: usize,
    pub(super) tokens: Option<UsageRecord>,
    pub(super) cache_hit_rate: Option<f64>,
    pub(super) cost: Option<f64>,
    pub(super) price_source: Option<&'static str>,
    pub(super) seconds: f64,
}

/// An arm's trials of one kind that does not count.
#[derive(Serialize)]
pub(super) struct Apart {
    pub(super) outcome: Outcome,
    pub(super) trials: usize,
    pub(super) causes: BTreeMap<String, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison {
    pub(super) arm: String,
    pub(super) baseline: String,
    #[serde(flatten)]
    pub(super) verdict: Verdict,
    #[serde(flatten)]
    pub(super) passing: Passing,
    pub(super) cost_tasks: usize,
    pub(super) cost_ratio: Option<Estimate>,
}

#[derive(Serialize)]
pub(super) struct Task {
    pub(super) name: String,
    /// In the order of the arms.
    pub(super) arms: Vec<Cell>,
}

/// One arm's trials of one task.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Cell(pub(super) Vec<Trial>);

impl Cell {
    fn counted(&self) -> impl Iterator<Item = &Trial> {
        self.0.iter().filter(|trial| trial.outcome.counts())
    }

    pub(super) fn score(&self) -> Score {
        let passes = self.0.iter().filter(|it| it.outcome == Outcome::Pass);
        Score {
            passes: passes.count(),
            counted: self.counted().count(),
        }
    }

    fn mean_cost(&self, prices: &Prices) -> Option<f64> {
        mean(
            self.counted()
                .filter_map(|it| Some(it.tokens?.0.cost(prices))),
        )
    }
}

impl Summary {
    pub(super) fn new(results: Results, prices: &PriceList) -> Result<Self> {
        let Results { arms, planned, .. } = &results;
        let baseline = arms.len().checked_sub(1).context("it has no arms")?;
        let tasks = by_task(&results)?;
        let totals = (0..arms.len()).map(|at| Totals::new(&arms[at], at, &tasks, *planned, prices));
        let comparisons = (0..baseline).map(|at| Comparison::new(arms, at, &tasks, prices));
        Ok(Self {
            schema: SCHEMA,
            planned_trials: *planned,
            arms: totals.collect(),
            comparisons: comparisons.collect(),
            note: results.note.filter(|note| !note.trim().is_empty()),
            tasks,
        })
    }
}

fn by_task(results: &Results) -> Result<Vec<Task>> {
    let rows: HashMap<_, _> = results.tasks.iter().zip(0..).collect();
    let empty = |name: &String| Task {
        name: name.clone(),
        arms: vec![Cell::default(); results.arms.len()],
    };
    let mut tasks: Vec<_> = results.tasks.iter().map(empty).collect();
    for trial in &results.trials {
        let Trial { task, arm, .. } = trial;
        let column = results.arms.iter().position(|it| it.name == *arm);
        let (&row, column): (&usize, _) = rows.get(task).zip(column).with_context(|| {
            format!("a trial is of the task {task:?} and the arm {arm:?}, which were not planned")
        })?;
        tasks[row].arms[column].0.push(trial.clone());
    }
    Ok(tasks)
}

impl Totals {
    fn new(arm: &Arm, column: usize, tasks: &[Task], planned: u32, prices: &PriceList) -> Self {
        let cells = tasks.iter().map(|task| &task.arms[column]);
        let all = Cell(cells.clone().flat_map(|cell| cell.0.clone()).collect());
        let score = all.score();
        let reported: Vec<_> = all
            .counted()
            .filter_map(|trial| Some(trial.tokens?.0))
            .collect();
        let usage = (!reported.is_empty()).then(|| reported.iter().copied().sum::<Usage>());
        let (prices, price_source) = prices.find(&arm.model).unzip();
        let missing = cells.map(|cell| (planned as usize).saturating_sub(cell.0.len()));
        Self {
            name: arm.name.clone(),
            model: arm.model.clone(),
            score,
            pass_rate: (score.counted > 0).then(|| score.rate()),
            apart: apart(&all.0),
            not_run: missing.sum(),
            trials_with_tokens: reported.len(),
            tokens: usage.map(UsageRecord),
            cache_hit_rate: usage.and_then(|usage| usage.cache_hit_rate()),
            cost: usage.zip(prices).map(|(usage, prices)| usage.cost(&prices)),
            price_source,
            seconds: all.counted().fold(0.0, |sum, trial| sum + trial.seconds),
        }
    }
}

fn apart(trials: &[Trial]) -> Vec<Apart> {
    let mut kinds = BTreeMap::new();
    for trial in trials.iter().filter(|trial| !trial.outcome.counts()) {
        let kind = kinds.entry(trial.outcome.as_str()).or_insert(Apart {
            outcome: trial.outcome,
            trials: 0,
            causes: BTreeMap::new(),
        });
        kind.trials += 1;
        if let Some(cause) = &trial.detail {
            *kind.causes.entry(cause.clone()).or_default() += 1;
        }
    }
    kinds.into_values().collect()
}

impl Comparison {
    fn new(arms: &[Arm], column: usize, tasks: &[Task], prices: &PriceList) -> Self {
        let last = arms.len() - 1;
        let (arm, baseline) = (&arms[column], &arms[last]);
        let cells = tasks.iter().map(|it| (&it.arms[column], &it.arms[last]));
        let scores = cells.clone().map(|(a, b)| (a.score(), b.score()));
        let pairs: Vec<_> = scores
            .filter(|(a, b)| a.counted > 0 && b.counted > 0)
            .collect();
        let passing = Passing::new(&pairs);
        let cost = |cell: &Cell, arm: &Arm| cell.mean_cost(&prices.find(&arm.model)?.0);
        let costs: Vec<_> = cells
            .filter_map(|(a, b)| cost(a, arm).zip(cost(b, baseline)))
            .collect();
        Self {
            arm: arm.name.clone(),
            baseline: baseline.name.clone(),
            verdict: Verdict::new(&arm.name, &baseline.name, &passing),
            passing,
            cost_tasks: costs.len(),
            cost_ratio: statistics::ratio(&costs),
        }
    }
}
