//! `dsh-mimic eval`.

mod arm;
mod consent;
mod digest;
mod harbor;
mod schedule;
mod task;
mod trial;

use std::{
    ffi::OsString,
    num::{NonZeroU16, NonZeroU32},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use arm::Arm;
use harbor::{Harbor, HarborFlags};
use task::Task;

use crate::{
    exit::Exit,
    launch::{Agent, AgentFlags, ModelFlags},
    prices::Dollars,
    report,
    results::folder::{Hashed, Named, Plan},
    settings::Overrides,
};

#[derive(clap::Args)]
// Here `--preset` lists the arms, and each trial has a port and a journal of its own.
#[command(
    mut_arg("preset", |arg| arg.long("one-preset").hide(true).conflicts_with("arms")),
    mut_arg("listen", |arg| arg.hide(true)),
    mut_arg("journal", |arg| arg.hide(true)),
)]
pub(crate) struct Flags {
    /// A folder of task folders, or one task folder
    tasks: PathBuf,
    /// The arms, each a preset or a settings file. The last is the baseline
    #[arg(
        long = "preset",
        required = true,
        value_delimiter = ',',
        value_name = "ARM,ARM"
    )]
    arms: Vec<String>,
    /// How often each arm tries each task
    #[arg(long, default_value = "3", value_name = "K")]
    trials: NonZeroU16,
    /// The folder for the results. The same command goes on in it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many trials run at once
    #[arg(long, default_value = "1", value_name = "N")]
    jobs: NonZeroU16,
    /// Start no trial once this many dollars are spent, earlier runs in DIR included
    #[arg(long, value_name = "USD")]
    budget: Option<Dollars>,
    /// Start without asking
    #[arg(long)]
    yes: bool,
    /// The agent's time in one trial [default: task.toml's, else 1800]
    #[arg(long, value_name = "SECONDS")]
    agent_timeout: Option<NonZeroU32>,
    /// The test's time in one trial [default: task.toml's, else 600]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<NonZeroU32>,
    /// A line for the report, on what these results are
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    harbor: HarborFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    overrides: Overrides,
    /// The agent and its arguments. {instruction} becomes the task's text; without it, that is stdin
    #[arg(required = true, last = true, value_name = "AGENT")]
    command: Vec<OsString>,
}

enum Runner<'a> {
    Local(Agent),
    Harbor(Harbor<'a>),
}

pub(crate) async fn run(config: Option<&Path>, flags: Flags) -> Result<Exit> {
    ensure!(
        flags.overrides.listen.is_none() && flags.overrides.journal.is_none(),
        "eval takes no --listen or --journal: each trial has a port of its own, and a journal under --out"
    );
    let arms = Arm::load_all(config, &flags)?;
    let tasks = Task::load_all(&flags)?;
    let runner = match &flags.harbor.environment {
        Some(environment) => Runner::Harbor(Harbor::find(&flags, environment, &arms)?),
        None => Runner::Local(Agent::find(&flags.command, &flags.agent)?),
    };
    let plan = plan(&flags, &arms, &tasks);
    plan.check_fits(&flags.out)?;

    let to_run = schedule::to_run(&plan, &flags.out)?.len();
    if to_run > 0 {
        let reach = match &runner {
            Runner::Local(agent) => consent::local_reach(agent, &arms[0], &tasks),
            Runner::Harbor(harbor) => harbor.reach(),
        };
        consent::ask(&flags, &plan, &arms, to_run, &reach)?;
    }
    let lock = plan.claim(&flags.out)?;
    let code = match &runner {
        Runner::Local(agent) => schedule::run(&flags, &plan, &arms, &tasks, agent).await?,
        Runner::Harbor(harbor) => harbor.run(&plan, &arms, &tasks, &lock).await?,
    };
    report::print(&flags.out, &arms[0].settings.prices())?;
    Ok(code)
}

fn plan(flags: &Flags, arms: &[Arm], tasks: &[Task]) -> Plan {
    let named = |name: &str, sha256| Hashed {
        it: Named { name: name.into() },
        sha256,
    };
    let program = Path::new(&flags.command[0]).file_name().unwrap_or_default();
    let arguments = flags.command[1..].iter().map(|it| it.as_encoded_bytes());
    let variables = flags.agent.variables.iter();
    let arguments =
        arguments.chain(variables.flat_map(|it| [&it.name, &it.template].map(String::as_bytes)));
    Plan {
        tasks: tasks
            .iter()
            .map(|task| named(&task.name, task.sha256.clone()))
            .collect(),
        arms: arms.iter().map(|arm| arm.stored.clone()).collect(),
        agent: named(&program.to_string_lossy(), digest::of(arguments)),
        trials: flags.trials.get().into(),
        note: flags.note.clone(),
    }
}
