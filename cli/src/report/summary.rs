//! A report's figures. Their JSON is what `--json` prints.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use dsh_mimic::{Effort, Usage, trajectory::UsageRecord};
use serde::Serialize;

use super::{
    cell::Cell,
    statistics::{self, Estimate, Pair, Score},
    verdict::{Passing, Verdict},
};
use crate::{
    prices::PriceList,
    results::{Arm, Outcome, Results, Setup, Trial},
};

const SCHEMA: u64 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    schema: u64,
    pub(super) note: Option<String>,
    #[serde(flatten)]
    pub(super) setup: Setup,
    /// How many counted trials each release of dsh-mimic ran.
    pub(super) versions: BTreeMap<String, usize>,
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
    /// `None` where the agent's own stayed.
    pub(super) effort: Option<Effort>,
    /// The hosts that a router passed its conversations to.
    pub(super) served_by: BTreeSet<String>,
    #[serde(flatten)]
    pub(super) score: Score,
    pub(super) pass_rate: Option<f64>,
    pub(super) apart: Vec<Apart>,
    /// The attempts that were counted apart, and then replaced.
    pub(super) discarded: Vec<Apart>,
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

impl Summary {
    pub(super) fn new(results: Results, prices: &PriceList) -> Result<Self> {
        let Results { arms, planned, .. } = &results;
        let baseline = arms.len().checked_sub(1).context("it has no arms")?;
        let tasks = by_task(&results)?;
        let totals = (0..arms.len()).map(|at| Totals::new(&arms[at], at, &tasks, *planned, prices));
        let comparisons = (0..baseline).map(|at| Comparison::new(arms, at, &tasks, prices));
        Ok(Self {
            schema: SCHEMA,
            versions: versions(&results.trials),
            planned_trials: *planned,
            arms: totals.collect(),
            comparisons: comparisons.collect(),
            note: results.note.filter(|note| !note.trim().is_empty()),
            setup: results.setup,
            tasks,
        })
    }
}

fn versions(trials: &[Trial]) -> BTreeMap<String, usize> {
    let mut versions = BTreeMap::new();
    let counted = trials.iter().filter(|trial| trial.outcome.counts());
    for version in counted.filter_map(|trial| trial.version.clone()) {
        *versions.entry(version).or_default() += 1;
    }
    versions
}

fn by_task(results: &Results) -> Result<Vec<Task>> {
    let rows: HashMap<_, _> = results.tasks.iter().zip(0..).collect();
    let empty = |name: &String| Task {
        name: name.clone(),
        arms: vec![Cell::default(); results.arms.len()],
    };
    let mut tasks: Vec<_> = results.tasks.iter().map(empty).collect();
    let place = |trial: &Trial| {
        let Trial { task, arm, .. } = trial;
        let column = results.arms.iter().position(|it| it.name == *arm);
        rows.get(task).copied().zip(column).with_context(|| {
            format!("a trial is of the task {task:?} and the arm {arm:?}, which were not planned")
        })
    };
    for trial in &results.trials {
        let (row, column): (usize, _) = place(trial)?;
        tasks[row].arms[column].trials.push(trial.clone());
    }
    for attempt in &results.discarded {
        let (row, column) = place(attempt)?;
        tasks[row].arms[column].discarded.push(attempt.clone());
    }
    Ok(tasks)
}

impl Totals {
    fn new(arm: &Arm, column: usize, tasks: &[Task], planned: u32, prices: &PriceList) -> Self {
        let cells = tasks.iter().map(|task| &task.arms[column]);
        let all = Cell {
            trials: cells.clone().flat_map(|cell| cell.trials.clone()).collect(),
            discarded: Vec::new(),
        };
        let discarded: Vec<_> = cells
            .clone()
            .flat_map(|cell| cell.discarded.clone())
            .collect();
        let score = all.score();
        let reported: Vec<_> = all
            .counted()
            .filter_map(|trial| Some(trial.tokens?.0))
            .collect();
        let usage = (!reported.is_empty()).then(|| reported.iter().copied().sum::<Usage>());
        let (prices, price_source) = prices.for_comparing(&arm.model).unzip();
        let missing = cells.map(|cell| (planned as usize).saturating_sub(cell.trials.len()));
        Self {
            name: arm.name.clone(),
            model: arm.model.clone(),
            effort: arm.effort,
            served_by: all.counted().flat_map(|it| it.served_by.clone()).collect(),
            score,
            pass_rate: (score.counted > 0).then(|| score.rate()),
            apart: apart(&all.trials),
            discarded: apart(&discarded),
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
        let pairs = |of_arm: fn(&Cell) -> Score, of_baseline: fn(&Cell) -> Score| -> Vec<Pair> {
            let scores = cells.clone().map(|(a, b)| (of_arm(a), of_baseline(b)));
            scores
                .filter(|(a, b)| a.counted > 0 && b.counted > 0)
                .collect()
        };
        let passing = Passing::new(&pairs(Cell::score, Cell::score));
        let against_leader = if passing.difference.is_some_and(|it| it.value > 0.0) {
            pairs(Cell::worst_score, Cell::best_score)
        } else {
            pairs(Cell::best_score, Cell::worst_score)
        };
        let cost = |cell: &Cell, arm: &Arm| cell.mean_cost(&prices.for_comparing(&arm.model)?.0);
        let costs: Vec<_> = cells
            .filter_map(|(a, b)| cost(a, arm).zip(cost(b, baseline)))
            .collect();
        Self {
            arm: arm.name.clone(),
            baseline: baseline.name.clone(),
            verdict: Verdict::new(&arm.name, &baseline.name, &passing, &against_leader),
            passing,
            cost_tasks: costs.len(),
            cost_ratio: statistics::ratio(&costs),
        }
    }
}
