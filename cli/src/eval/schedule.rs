//! Runs the trials that are left, until they end or something says to stop.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream::FuturesUnordered};

use super::{
    Comparison,
    progress::{INTERRUPTIONS, Progress, interrupted},
    trial::Local,
};
use crate::{
    exit::Exit,
    proxy::Allowance,
    results::{Outcome, folder::Slot, plan::Plan},
    signals::Signals,
};

/// Those that were counted apart go last, so that a task that always is can't hold up the rest.
pub(super) fn to_run<'p>(plan: &'p Plan, out: &Path) -> Result<Vec<Slot<'p>>> {
    let (mut untried, mut apart) = (Vec::new(), Vec::new());
    for slot in plan.slots() {
        match slot.finished(out)?.pop().map(|trial| trial.outcome) {
            None | Some(Outcome::OverBudget) => untried.push(slot),
            Some(outcome) if !outcome.counts() => apart.push(slot),
            Some(_) => {}
        }
    }
    Ok([untried, apart].concat())
}

pub(super) async fn run(comparison: &Comparison<'_>, local: &Local) -> Result<Exit> {
    let Comparison {
        flags, out, plan, ..
    } = comparison;
    let tasks = comparison
        .tasks
        .iter()
        .map(|task| (task.name.as_str(), task));
    let tasks: HashMap<_, _> = tasks.collect();
    let left = to_run(plan, out)?;
    let mut progress = Progress::new(comparison, &left)?;
    let budget = progress.budget.clone();
    let attempt = async |slot: Slot<'_>| -> Result<_> {
        let arm = comparison.arm(slot.arm)?;
        let allowance = Allowance::new(budget.clone(), arm.tariff());
        let attempt = slot.begin_attempt(out)?;
        let ran = local
            .run(
                (tasks[slot.task], arm, slot.number),
                comparison.hosts.settings_of(arm),
                allowance,
                &attempt,
            )
            .await;
        ran.with_context(|| attempt.display().to_string())
    };

    let mut interruptions = Signals::catch(INTERRUPTIONS)?;
    let (mut waiting, mut running) = (left.into_iter(), FuturesUnordered::new());
    loop {
        let are_hosts_settled = comparison.hosts.are_settled(comparison.arms);
        let jobs = if are_hosts_settled {
            flags.jobs.get()
        } else {
            1
        };
        while running.len() < jobs.into()
            && !progress.should_stop()
            && let Some(slot) = waiting.next()
        {
            running.push(attempt(slot));
        }
        let finished = tokio::select! {
            finished = running.next() => finished,
            _ = interruptions.next() => return Ok(interrupted()),
        };
        let Some((trial, traffic)) = finished.transpose()? else {
            return Ok(progress.conclude(waiting.len()));
        };
        progress.add(&trial, &traffic);
    }
}
