//! Whether a task's test can tell a solved task from an untouched one.

use std::path::Path;

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{
    Flags, Task,
    harbor::Harbor,
    process::{Script, last_lines, test, wait},
    progress::INTERRUPTIONS,
    scratch::ScratchCopy,
    surroundings::Surroundings,
    task::{APP, SOLUTION, text},
};
use crate::{
    note,
    report::{count, visible},
    results::{FaultyTask, Outcome},
    signals::Signals,
};

pub(super) const PASSES_UNTOUCHED: &str = "its test passes on the untouched files";
pub(super) const FAILS_SOLVED: &str = "its test fails after solution/solve.sh";

/// Names each faulty task as well. It gives `None` if it was interrupted.
pub(super) async fn run(flags: &Flags, tasks: &[&Task]) -> Result<Option<Vec<FaultyTask>>> {
    if tasks.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let solved = tasks.iter().filter(|task| task.has_solution()).count();
    note(format_args!(
        "Checking {}, {solved} with a solution.",
        count(tasks.len(), "task")
    ));
    if let Some(harbor) = Harbor::find(flags)? {
        return harbor.check(tasks).await;
    }
    let surroundings = Surroundings::find(flags)?;
    let mut interruptions = Signals::catch(INTERRUPTIONS)?;
    let checks = stream::iter(tasks).map(async |task| {
        let fault = fault(task, &surroundings).await;
        fault.with_context(|| format!("can't check {}", task.folder.display()))
    });
    let checks = checks
        .buffered(flags.jobs.get().into())
        .try_collect::<Vec<_>>();
    tokio::select! {
        faults = checks => Ok(Some(faults?.into_iter().flatten().collect())),
        _ = interruptions.next() => Ok(None),
    }
}

/// Tells the user, with the end of the output that shows why.
pub(super) fn announce(task: &Task, why: &str, output: &str) -> FaultyTask {
    note(visible(&format!(
        "The task `{}` is faulty: {why}.",
        task.name
    )));
    for line in output.lines() {
        note(format_args!("  {}", visible(line)));
    }
    FaultyTask {
        name: task.name.clone(),
        why: why.into(),
    }
}

async fn fault(task: &Task, surroundings: &Surroundings) -> Result<Option<FaultyTask>> {
    let logs = tempfile::tempdir()?;
    let [of_solution, of_test] = ["solution", "test"].map(|name| logs.path().join(name));
    if passes(task, surroundings, None, &of_test).await? {
        return Ok(Some(announce(task, PASSES_UNTOUCHED, "")));
    }
    if task.has_solution() && !passes(task, surroundings, Some(&of_solution), &of_test).await? {
        let output = [of_solution, of_test].map(|log| last_lines(&log).unwrap_or_default());
        return Ok(Some(announce(task, FAILS_SOLVED, output.join("\n").trim())));
    }
    Ok(None)
}

/// With a log for the solution, that runs first.
async fn passes(
    task: &Task,
    surroundings: &Surroundings,
    solutions_log: Option<&Path>,
    tests_log: &Path,
) -> Result<bool> {
    let app = ScratchCopy::of(&task.folder.join(APP), "app").await?;
    let home = surroundings.fresh_home().await?;
    let place = (app.path.as_path(), &home);
    let mut solution = None;
    if let Some(log) = solutions_log {
        let script = text(&task.folder.join(SOLUTION))?;
        let started = Script::start(task, ["solution", "solve.sh"], &script, place, log).await?;
        wait(&mut solution.insert(started).processes, task.agent_timeout).await?;
    }
    let (outcome, _) = test(task, place, tests_log).await?;
    if let Some(solution) = solution {
        solution.finish().await?;
    }
    home.remove().await?;
    app.remove().await?;
    Ok(outcome == Outcome::Pass)
}
