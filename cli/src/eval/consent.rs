//! What the user is told, and asked, before anything is run or spent.

use std::{collections::BTreeSet, io, path::Path};

use anyhow::{Result, ensure};

use super::{Comparison, Runner, schedule, task::APP};
use crate::{
    launch::Agent,
    note,
    prices::Tariff,
    report::{count, statistics::power, visible},
    results::{VERSION, plan::Plan},
};

/// With nothing left to run, it says and asks nothing.
pub(super) fn ask(comparison: &Comparison<'_>, runner: &Runner<'_>) -> Result<()> {
    let Comparison {
        flags, out, plan, ..
    } = comparison;
    let earlier = plan.earlier_in(out)?;
    let names = comparison.tasks.iter().map(|task| task.name.as_str());
    let new: BTreeSet<_> = names
        .filter(|name| comparison.is_new(name, earlier.as_ref()))
        .collect();
    let is_new = |name: &str| new.contains(name);
    let of_old_tasks = schedule::to_run(plan, out)?
        .into_iter()
        .filter(|it| !is_new(it.task));
    let left = plan
        .slots()
        .filter(|it| is_new(it.task))
        .chain(of_old_tasks)
        .count();
    if left == 0 {
        return Ok(());
    }

    show_size(plan);
    for name in new
        .iter()
        .filter(|name| earlier.as_ref().is_some_and(|it| it.has_task(name)))
    {
        note(visible(&format!(
            "The task `{name}` has changed. Its trials so far will no longer count, and are run again."
        )));
    }
    let finished = plan.slots().count() - left;
    if finished > 0 {
        note(format_args!(
            "{finished} are finished, and {left} are left."
        ));
        if let Some(version) = earlier.and_then(|earlier| earlier.version)
            && version != VERSION
        {
            note(visible(&format!(
                "The last run was of dsh-mimic {version}, and this is {VERSION}. A preset may behave \
                 differently in each; a new --out keeps their trials apart."
            )));
        }
    }
    show_spending(comparison);
    match runner {
        Runner::Local(local) => show_local_reach(&local.agent, comparison),
        Runner::Harbor(harbor, _) => note(harbor.reach()),
    }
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

pub(super) fn show_size(plan: &Plan) {
    let (tasks, trials) = (plan.tasks.len(), plan.trials);
    let arms: Vec<_> = plan.arms.iter().map(|arm| arm.it.name.as_str()).collect();
    note(format_args!(
        "{} trials: {} x {} arms ({}) x {trials} each. The baseline is {}.",
        plan.slots().count(),
        count(tasks, "task"),
        arms.len(),
        arms.join(", "),
        arms[arms.len() - 1],
    ));
    note(match power::detectable_points(tasks, trials as usize) {
        Some(points) => format!(
            "The smallest difference in pass rate that they could detect is about {points} points."
        ),
        None => format!(
            "They are too few to detect any difference in pass rate: even the largest would take {} tasks.",
            power::fewest_tasks(trials as usize)
        ),
    });
}

fn show_spending(Comparison { flags, arms, .. }: &Comparison<'_>) {
    let places = arms
        .iter()
        .map(|arm| format!("{} at {}", arm.model.name(), arm.settings.shown_upstream()));
    let places = Vec::from_iter(BTreeSet::from_iter(places)).join(" and ");
    let baseline = &arms[arms.len() - 1];
    let source = match baseline.tariff() {
        Tariff::Own(_) => "the prices in your settings",
        Tariff::DeepSeeks(_) => "DeepSeek's prices, which double in peak hours",
        Tariff::Unknown => "the cost that the provider gives for each reply",
    };
    let limit = match flags.budget {
        Some(budget) => format!("Trials stop once ${} is spent, at {source}.", budget.0),
        None => "There is no --budget.".into(),
    };
    note(format_args!("They spend tokens of {places}. {limit}"));
}

/// Where a local agent runs, and which of its arguments name a file that it won't find there.
fn show_local_reach(agent: &Agent, Comparison { tasks, .. }: &Comparison<'_>) {
    note(
        "The agent, the tests and any solution run unconfined: they start in a copy of the task's \
         files, and can do anything that you can.",
    );
    if let Some(warning) = agent.warning() {
        note(warning);
    }
    for path in agent.arguments.iter().map(Path::new) {
        let is_in_a_task = || {
            tasks
                .iter()
                .any(|task| task.folder.join(APP).join(path).exists())
        };
        if path.is_relative() && path.is_file() && !is_in_a_task() {
            note(format_args!(
                "Warning: the agent won't find {} there. Give its whole path.",
                path.display()
            ));
        }
    }
}
