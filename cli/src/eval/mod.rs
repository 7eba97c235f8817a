//! `dsh-mimic eval`: runs an agent on tasks under several settings, to compare them.
//!
//! `flags`, `arm`, `task` and `hosts` define the comparison, and `consent` asks before it starts.
//! `schedule` runs each `trial` while `progress` tracks the cost. A trial runs its `process`es in a
//! `scratch` copy of the task's `tree`, with its own `surroundings`, and records its `changes`.
//! `check` validates tasks, and `harbor` runs the trials in Harbor instead.

mod arm;
mod changes;
mod check;
mod consent;
mod flags;
mod harbor;
mod hosts;
mod process;
mod progress;
mod schedule;
mod scratch;
mod surroundings;
mod task;
mod tree;
mod trial;

use std::{path::Path, time::SystemTime};

use anyhow::{Context, Result, ensure};
use arm::Arm;
pub(crate) use flags::Flags;
use harbor::{Harbor, Jobs};
use hosts::Hosts;
use progress::interrupted;
use task::Task;
use trial::Local;

use crate::{
    exit::Exit,
    note,
    report::{self, count},
    results::{
        FaultyTask, Traffic, VERSION, date_of, digest,
        folder::{self, JOURNAL},
        plan::{self, Hashed, Named, Plan},
    },
};

/// What one run compares, and where the results go.
struct Comparison<'a> {
    flags: &'a Flags,
    out: &'a Path,
    arms: &'a [Arm],
    /// Those that the plan leaves out too.
    tasks: &'a [Task],
    plan: Plan,
    hosts: Hosts,
}

enum Runner<'a> {
    Local(Local),
    Harbor(Harbor<'a>, Jobs<'a>),
}

pub(crate) async fn run(config: Option<&Path>, flags: Flags) -> Result<Exit> {
    ensure!(
        flags.overrides.listen.is_none() && flags.overrides.journal.is_none(),
        "eval takes no --listen or --journal: each trial has a port of its own, and a journal under --out"
    );
    match &flags.out {
        Some(out) if !flags.check => compare(config, &flags, out).await,
        _ => check_only(&flags).await,
    }
}

async fn check_only(flags: &Flags) -> Result<Exit> {
    let tasks = Task::load_all(flags)?;
    let Some(faulty) = check::run(flags, &Vec::from_iter(&tasks)).await? else {
        return Ok(Exit::INTERRUPTED);
    };
    let all = count(tasks.len(), "task");
    ensure!(
        faulty.is_empty(),
        "the check failed for {} of {all}",
        faulty.len()
    );
    note(format_args!("The check passed for {all}."));
    Ok(Exit::SUCCESS)
}

async fn compare(config: Option<&Path>, flags: &Flags, out: &Path) -> Result<Exit> {
    let (arms, tasks) = (&Arm::load_all(config, flags, out)?, &Task::load_all(flags)?);
    let runner = match Harbor::find(flags)? {
        Some(harbor) => Runner::Harbor(harbor, Jobs::new(flags, arms)?),
        None => Runner::Local(Local::find(flags)?),
    };
    let plan = plan(flags, arms, tasks);
    let mut comparison = Comparison {
        flags,
        out,
        arms,
        tasks,
        plan,
        hosts: Hosts::default(),
    };
    consent::ask(&comparison, &runner)?;

    let lock = folder::lock(out)?;
    let earlier = comparison.plan.earlier_in(out)?;
    let was_faulty = |task: &Task| {
        earlier
            .as_ref()
            .is_some_and(|it| it.has_faulty_task(&task.name))
    };
    let to_check = tasks
        .iter()
        .filter(|task| comparison.is_new(&task.name, earlier.as_ref()) || was_faulty(task));
    let Some(faulty) = check::run(flags, &Vec::from_iter(to_check)).await? else {
        return Ok(interrupted());
    };
    comparison.leave_out(faulty, earlier.as_ref())?;
    if let Some(earlier) = earlier {
        if matches!(runner, Runner::Harbor(..)) {
            harbor::import_earlier_jobs(&earlier, tasks, out)?;
        }
        comparison.plan.succeed(earlier, out)?;
    }
    comparison.plan.store_in(out)?;
    for slot in comparison.plan.slots() {
        for trial in slot.finished(out)? {
            comparison.hosts.learn(comparison.arm(slot.arm)?, &trial);
        }
    }

    let code = match &runner {
        Runner::Local(local) => schedule::run(&comparison, local).await?,
        Runner::Harbor(harbor, jobs) => harbor.run(&comparison, jobs, &lock).await?,
    };
    report::print(out, &arms[0].settings.prices())?;
    Ok(code)
}

impl<'a> Comparison<'a> {
    fn arm(&self, name: &str) -> Result<&'a Arm> {
        let arm = self.arms.iter().find(|arm| arm.name() == name);
        arm.with_context(|| format!("the arm `{name}` was not planned"))
    }

    /// Whether an earlier run lacked this task, or had it otherwise.
    fn is_new(&self, task: &str, earlier: Option<&Plan>) -> bool {
        !earlier.is_some_and(|earlier| self.plan.keeps_task(task, earlier))
    }

    /// A task that an earlier run has begun stays, so that no trial that was paid for is lost.
    fn leave_out(&mut self, faulty: Vec<FaultyTask>, earlier: Option<&Plan>) -> Result<()> {
        let names = faulty.iter().map(|task| task.name.as_str());
        let left_out: Vec<_> = names
            .filter(|name| !self.flags.keep_faulty && self.is_new(name, earlier))
            .collect();
        if !left_out.is_empty() {
            self.plan
                .tasks
                .retain(|task| !left_out.contains(&task.it.name.as_str()));
            ensure!(
                !self.plan.tasks.is_empty(),
                "nothing was run, as every task is faulty; mend them, or pass --keep-faulty"
            );
            let left_out = count(left_out.len(), "task");
            note(format_args!(
                "That leaves out {left_out}, which --keep-faulty would run."
            ));
            consent::show_size(&self.plan);
        }
        self.plan.faulty_tasks = faulty;
        Ok(())
    }

    /// In dollars, on every attempt in the folder.
    fn spent(&self) -> Result<f64> {
        let mut spent = 0.0;
        for (arm, attempt) in folder::all_attempts(self.out) {
            if let Ok(arm) = self.arm(&arm) {
                spent += arm.cost(&Traffic::read(&attempt.join(JOURNAL))?);
            }
        }
        Ok(spent)
    }
}

fn plan(flags: &Flags, arms: &[Arm], tasks: &[Task]) -> Plan {
    let planned = |task: &Task| Hashed {
        it: plan::Task {
            name: task.name.clone(),
            content_sha256: Some(task.hashes.content.clone()),
        },
        sha256: task.hashes.bytes.clone(),
    };
    let program = Path::new(&flags.command[0]).file_name().unwrap_or_default();
    let arguments = flags.command[1..].iter().map(|it| it.as_encoded_bytes());
    let variables = flags.agent.variables.iter();
    let arguments =
        arguments.chain(variables.flat_map(|it| [&it.name, &it.template].map(String::as_bytes)));
    Plan {
        version: Some(VERSION.into()),
        tasks: tasks.iter().map(planned).collect(),
        arms: arms.iter().map(|arm| arm.stored.clone()).collect(),
        agent: Hashed {
            it: Named {
                name: program.to_string_lossy().into(),
            },
            sha256: digest::of(arguments),
        },
        trials: flags.trials.get().into(),
        note: flags.note.clone(),
        date: Some(date_of(SystemTime::now())),
        fresh_homes: true,
        faulty_tasks: Vec::new(),
    }
}
