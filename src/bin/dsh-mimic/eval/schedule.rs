//! Runs the trials that are left, until they end or something says to stop.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{Arm, Flags, Task, trial};
use crate::{
    exit::Exit,
    launch::{Agent, advice},
    note,
    results::{
        Outcome, Traffic, Trial,
        folder::{self, JOURNAL, Plan, Slot},
    },
    signals::{Signal, Signals},
};

/// An arm with this many trials counted apart, and none counted, is not going to work.
const PATIENCE: usize = 3;
/// This many failures of the provider in a row are an outage, or an empty balance.
const OUTAGE: usize = 6;
/// The signals that end a comparison.
pub(super) const INTERRUPTIONS: &[Signal] = &[Signal::Interrupt, Signal::Terminate, Signal::Hangup];

/// Those that were counted apart go last, so that a task that always is can't hold up the rest.
pub(super) fn to_run<'p>(plan: &'p Plan, out: &Path) -> Result<Vec<Slot<'p>>> {
    let (mut untried, mut apart) = (Vec::new(), Vec::new());
    for slot in plan.slots() {
        match slot.latest(out)? {
            None => untried.push(slot),
            Some(trial) if !trial.outcome.counts() => apart.push(slot),
            Some(_) => {}
        }
    }
    Ok([untried, apart].concat())
}

pub(super) async fn run(
    flags: &Flags,
    plan: &Plan,
    arms: &[Arm],
    tasks: &[Task],
    agent: &Agent,
) -> Result<Exit> {
    let arms: HashMap<_, _> = arms.iter().map(|arm| (arm.name(), arm)).collect();
    let tasks: HashMap<_, _> = tasks
        .iter()
        .map(|task| (task.name.as_str(), task))
        .collect();
    let left = to_run(plan, &flags.out)?;
    let mut progress = Progress::new(flags, plan, &arms, left.len())?;
    let attempt = async |slot: Slot<'_>| -> Result<_> {
        let (task, arm) = (tasks[slot.task], arms[slot.arm]);
        let attempt = slot.begin_attempt(&flags.out)?;
        let ran = trial::run(task, arm, slot.number, agent, &attempt).await;
        let (trial, traffic) = ran.with_context(|| attempt.display().to_string())?;
        folder::finish_attempt(&attempt, &trial)?;
        Ok((trial, traffic))
    };

    let mut interruptions = Signals::catch(INTERRUPTIONS)?;
    let (mut waiting, mut running) = (left.into_iter(), FuturesUnordered::new());
    loop {
        while running.len() < flags.jobs.get().into()
            && !progress.should_stop()
            && let Some(slot) = waiting.next()
        {
            running.push(attempt(slot));
        }
        let finished = tokio::select! {
            finished = running.next() => Some(finished),
            _ = interruptions.next() => None,
        };
        match finished {
            Some(Some(finished)) => {
                let (trial, traffic) = finished?;
                progress.add(arms[trial.arm.as_str()], &trial, &traffic);
            }
            Some(None) => return Ok(progress.conclude(waiting.len())),
            None => return Ok(interrupted()),
        }
    }
}

pub(super) fn interrupted() -> Exit {
    note("Interrupted. The same command goes on from here.");
    Exit::INTERRUPTED
}

enum Stop<'a> {
    Budget,
    Fault(&'a str),
}

pub(super) struct Progress<'a> {
    budget: Option<f64>,
    /// Dollars, on every attempt in the folder.
    spent: f64,
    done: usize,
    total: usize,
    apart: usize,
    provider_failures_in_a_row: usize,
    /// For each arm that has no trial that counts, how many it has had apart in this run.
    unproven: HashMap<&'a str, usize>,
    fault: Option<String>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(
        flags: &Flags,
        plan: &'a Plan,
        arms: &HashMap<&'a str, &Arm>,
        left: usize,
    ) -> Result<Self> {
        let mut unproven: HashMap<_, _> = arms.keys().map(|name| (*name, 0)).collect();
        let (mut spent, mut total) = (0.0, 0);
        for slot in plan.slots() {
            total += 1;
            for attempt in slot.attempts(&flags.out) {
                spent += cost(arms[slot.arm], &Traffic::read(&attempt.join(JOURNAL))?);
            }
            if slot
                .latest(&flags.out)?
                .is_some_and(|trial| trial.outcome.counts())
            {
                unproven.remove(slot.arm);
            }
        }
        Ok(Self {
            budget: flags.budget.map(|budget| budget.0),
            spent,
            done: total - left,
            total,
            apart: 0,
            provider_failures_in_a_row: 0,
            unproven,
            fault: None,
        })
    }

    pub(super) fn add(&mut self, arm: &Arm, trial: &Trial, traffic: &Traffic) {
        self.done += 1;
        self.spent += cost(arm, traffic);
        self.show(trial, arm.prices().is_some());
        if self.budget.is_some() && traffic.has_answer && traffic.tokens.is_none() {
            self.fault = Some("the provider reports no tokens, so --budget can't be kept".into());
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
        if trial.outcome.counts() {
            self.unproven.remove(arm.name());
            return;
        }
        self.apart += 1;
        if let Some(apart) = self.unproven.get_mut(arm.name()) {
            *apart += 1;
            if *apart >= PATIENCE {
                self.fault = Some(explain(trial));
            }
        }
    }

    fn show(&self, trial: &Trial, has_price: bool) {
        let Trial {
            task,
            arm,
            number,
            seconds,
            ..
        } = trial;
        let mut line = format!(
            "[{}/{}] {task} {arm} #{number}: {}",
            self.done,
            self.total,
            trial.outcome.as_str()
        );
        line.extend(trial.detail.iter().map(|detail| format!(" ({detail})")));
        line += &format!(" in {seconds:.0} s");
        if has_price {
            line += &format!(", ${:.2} spent", self.spent);
        }
        // A task's name must not move the cursor.
        note(line.replace(char::is_control, " "));
    }

    pub(super) fn should_stop(&self) -> bool {
        self.stop().is_some()
    }

    fn stop(&self) -> Option<Stop<'_>> {
        let is_spent = self.budget.is_some_and(|budget| self.spent >= budget);
        self.fault
            .as_deref()
            .map(Stop::Fault)
            .or(is_spent.then_some(Stop::Budget))
    }

    pub(super) fn conclude(&self, not_started: usize) -> Exit {
        match self.stop() {
            Some(Stop::Fault(why)) => note(format_args!("Stopped, as {why}.")),
            Some(Stop::Budget) if not_started > 0 => {
                note(format_args!(
                    "The budget is spent. Trials not started: {not_started}. A higher --budget goes on."
                ));
            }
            _ => {}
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

fn cost(arm: &Arm, traffic: &Traffic) -> f64 {
    let priced = arm.prices().zip(traffic.tokens);
    priced.map_or(0.0, |(prices, tokens)| tokens.0.cost(&prices))
}

fn explain(last: &Trial) -> String {
    let (arm, detail) = (&last.arm, last.detail.as_deref().unwrap_or_default());
    if last.outcome == Outcome::ProviderFailure {
        return format!("the provider failed the first trials of {arm} ({detail})");
    }
    if last.outcome == Outcome::AgentFailure {
        return format!("the agent failed at its start in {arm} ({detail}): see each trial's logs");
    }
    if last.outcome == Outcome::SandboxFailure {
        return format!(
            "Harbor could not run the first trials of {arm} ({detail}): each trial's harbor/exception.txt says more"
        );
    }
    let reason = detail.split(';').next().unwrap_or_default();
    let advice = advice(reason).unwrap_or("each trial's agent.log and journal say more");
    format!("the first trials of {arm} were not bootstrapped ({detail}): {advice}")
}
