//! What the user is told, and asked, before anything is spent.

use std::{collections::BTreeSet, io, path::Path};

use anyhow::{Result, ensure};

use super::{Arm, Flags, Task, task::APP};
use crate::{launch::Agent, note, report::statistics, results::folder::Plan};

const UNCONFINED: &str = "The agent and the tests run unconfined: they start in a copy of \
                                     the task's files, and can do anything that you can.";

/// Where a local agent runs, and which of its arguments name a file that it won't find there.
pub(super) fn local_reach(agent: &Agent, arm: &Arm, tasks: &[Task]) -> String {
    let mut reach = UNCONFINED.to_owned();
    reach.extend(
        agent
            .warning(&arm.model)
            .map(|warning| format!("\n{warning}")),
    );
    for path in agent.arguments.iter().map(Path::new) {
        let is_in_a_task = || {
            tasks
                .iter()
                .any(|task| task.folder.join(APP).join(path).exists())
        };
        if path.is_relative() && path.is_file() && !is_in_a_task() {
            reach += &format!(
                "\nWarning: the agent won't find {} there. Give its whole path.",
                path.display()
            );
        }
    }
    reach
}

/// `reach` says where the agent runs.
pub(super) fn ask(
    flags: &Flags,
    plan: &Plan,
    arms: &[Arm],
    to_run: usize,
    reach: &str,
) -> Result<()> {
    let (tasks, trials) = (plan.tasks.len(), plan.trials);
    let noun = if tasks == 1 { "task" } else { "tasks" };
    let names: Vec<_> = arms.iter().map(Arm::name).collect();
    let (all, baseline) = (plan.slots().count(), &arms[arms.len() - 1]);
    note(format_args!(
        "{all} trials: {tasks} {noun} x {} arms ({}) x {trials} each. The baseline is {}.",
        arms.len(),
        names.join(", "),
        baseline.name(),
    ));
    if to_run < all {
        note(format_args!(
            "{} are finished, and {to_run} are left.",
            all - to_run
        ));
    }
    // Before any result, the variance is that of tasks which pass half the time.
    let points = 100.0 * statistics::detectable(0.5 / f64::from(trials), tasks);
    note(if points < 100.0 {
        format!(
            "The smallest difference in pass rate that they could detect is about {points:.0} points."
        )
    } else {
        format!(
            "They are too few to detect any difference in pass rate: the smallest would be {points:.0} points."
        )
    });
    let model = baseline.model.name();
    let places = arms
        .iter()
        .map(|arm| format!("{} at {}", arm.model.name(), arm.settings.shown_upstream()));
    let places = Vec::from_iter(BTreeSet::from_iter(places)).join(" and ");
    let limit = match (flags.budget, baseline.settings.prices().find(model)) {
        (Some(budget), Some((_, source))) => {
            format!("No trial starts once ${} is spent, at {source}.", budget.0)
        }
        _ => "There is no --budget.".into(),
    };
    note(format_args!("They spend tokens of {places}. {limit}"));
    note(reach);
    if flags.yes {
        return Ok(());
    }
    crate::log::write(b"Start? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    ensure!(agrees, "nothing was run; answer y, or pass --yes");
    Ok(())
}
