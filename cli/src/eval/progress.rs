//! How far a run has come, what it has spent, and whether it should stop.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;

use super::{Arm, Comparison};
use crate::{
    exit::Exit,
    launch::advice,
    note,
    proxy::Budget,
    report::visible,
    results::{Outcome, Traffic, Trial, folder::Slot},
    signals::Signal,
};

/// An arm with this many trials counted apart, and none counted, is not going to work.
const PATIENCE: usize = 3;
/// This many failures of the provider in a row are an outage, or an empty balance.
const OUTAGE: usize = 6;
/// The signals that end a comparison.
pub(super) const INTERRUPTIONS: &[Signal] = &[Signal::Interrupt, Signal::Terminate, Signal::Hangup];

pub(super) fn interrupted() -> Exit {
    note("Interrupted. The same command goes on from here.");
    Exit::INTERRUPTED
}

pub(super) struct Progress<'a> {
    /// It covers every attempt in the folder. Whoever runs the trials charges it.
    pub(super) budget: Arc<Budget>,
    comparison: &'a Comparison<'a>,
    has_prices: bool,
    done: usize,
    total: usize,
    apart: usize,
    over_budget: usize,
    provider_failures_in_a_row: usize,
    /// For each arm that has no trial that counts, how many it has had apart in this run.
    unproven: HashMap<&'a str, usize>,
    fault: Option<String>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(comparison: &'a Comparison<'a>, left: &[Slot<'_>]) -> Result<Self> {
        let Comparison {
            flags, arms, plan, ..
        } = comparison;
        let total = plan.slots().count();
        let has_all_left =
            |arm: &str| left.iter().filter(|it| it.arm == arm).count() == total / arms.len();
        let unproven = arms
            .iter()
            .map(|arm| arm.name())
            .filter(|arm| has_all_left(arm));
        let limit = flags.budget.map(|budget| budget.0);
        Ok(Self {
            budget: Arc::new(Budget::new(limit, comparison.spent()?)),
            comparison,
            has_prices: arms.iter().any(Arm::has_costs),
            done: total - left.len(),
            total,
            apart: 0,
            over_budget: 0,
            provider_failures_in_a_row: 0,
            unproven: unproven.map(|arm| (arm, 0)).collect(),
            fault: None,
        })
    }

    pub(super) fn add(&mut self, trial: &Trial, traffic: &Traffic) {
        self.done += 1;
        self.show(trial);
        if let Ok(arm) = self.comparison.arm(&trial.arm) {
            self.comparison.hosts.learn(arm, trial);
            let is_billed = traffic.charges.iter().any(|it| it.billed.is_some());
            if self.budget.has_limit() && traffic.has_answer && !is_billed {
                if traffic.tokens.is_none() {
                    self.fault =
                        Some("the provider reports no tokens, so --budget can't be kept".into());
                } else if !arm.tariff().is_known() {
                    self.fault = Some(
                        "the provider reports no cost, so --budget needs the setting `prices`"
                            .into(),
                    );
                }
            }
        }
        if trial.outcome == Outcome::ProviderFailure {
            self.provider_failures_in_a_row += 1;
        } else {
            self.provider_failures_in_a_row = 0;
        }
        if self.provider_failures_in_a_row >= OUTAGE {
            let detail = trial.detail.as_deref().unwrap_or_default();
            self.fault = Some(format!(
                "the provider failed {OUTAGE} trials in a row ({detail})"
            ));
        }
        if trial.outcome == Outcome::OverBudget {
            self.over_budget += 1;
        } else if trial.outcome.counts() {
            self.unproven.remove(trial.arm.as_str());
        } else {
            self.apart += 1;
            if let Some(apart) = self.unproven.get_mut(trial.arm.as_str()) {
                *apart += 1;
                if *apart >= PATIENCE {
                    self.fault = Some(explain(trial));
                }
            }
        }
    }

    fn show(&self, trial: &Trial) {
        let (task, arm, outcome) = (&trial.task, &trial.arm, trial.outcome.as_str());
        let mut line = format!(
            "[{}/{}] {task} {arm} #{}: {outcome}",
            self.done, self.total, trial.number
        );
        line.extend(trial.detail.iter().map(|detail| format!(" ({detail})")));
        line += &format!(" in {:.0} s", trial.seconds);
        if self.has_prices {
            line += &format!(", ${:.2} spent", *self.budget.spent());
        }
        note(visible(&line));
    }

    pub(super) fn should_stop(&self) -> bool {
        self.fault.is_some() || self.budget.is_spent()
    }

    pub(super) fn conclude(&self, not_run: usize) -> Exit {
        let left = not_run + self.over_budget;
        if let Some(why) = &self.fault {
            note(format_args!("Stopped, as {why}."));
        } else if self.budget.is_spent() && left > 0 {
            note(format_args!(
                "The budget is spent. Trials left: {left}. A higher --budget goes on."
            ));
        }
        if self.apart > 0 {
            note(format_args!(
                "Trials counted apart: {}. The same command tries them again.",
                self.apart
            ));
        }
        let has_broken_arm = self.unproven.values().any(|&apart| apart > 0);
        if self.fault.is_some() || has_broken_arm {
            Exit::FAILURE
        } else {
            Exit::SUCCESS
        }
    }
}

fn explain(last: &Trial) -> String {
    let (arm, detail) = (&last.arm, last.detail.as_deref().unwrap_or_default());
    match last.outcome {
        Outcome::ProviderFailure => {
            format!("the provider failed the first trials of {arm} ({detail})")
        }
        Outcome::AgentFailure => {
            format!("the agent failed at its start in {arm} ({detail}): see each trial's logs")
        }
        Outcome::SandboxFailure => format!(
            "Harbor could not run the first trials of {arm} ({detail}): each trial's harbor/exception.txt says more"
        ),
        Outcome::IncompleteRecord => {
            format!(
                "the first trials of {arm} were not recorded whole ({detail}): is the disk full?"
            )
        }
        _ => {
            let reason = detail.split(';').next().unwrap_or_default();
            let advice = advice(reason).unwrap_or("each trial's agent.log and journal say more");
            format!("the first trials of {arm} were not bootstrapped ({detail}): {advice}")
        }
    }
}
