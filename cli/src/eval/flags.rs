//! `eval`'s command line.

use std::{
    ffi::OsString,
    num::{NonZeroU16, NonZeroU32},
    path::PathBuf,
};

use super::harbor::HarborFlags;
use crate::{
    launch::{AgentFlags, ModelFlags},
    prices::Dollars,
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
    pub(super) tasks: PathBuf,
    /// The arms, each a preset or a settings file. The last is the baseline
    #[arg(
        long = "preset",
        required_unless_present = "check",
        value_delimiter = ',',
        value_name = "ARM,ARM"
    )]
    pub(super) arms: Vec<String>,
    /// How often each arm tries each task
    #[arg(long, default_value = "3", value_name = "K")]
    pub(super) trials: NonZeroU16,
    /// The folder for the results. The same command goes on in it
    #[arg(long, required_unless_present = "check", value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Start each trial's home as a copy of this folder [default: an empty home]
    #[arg(long, conflicts_with = "environment", value_name = "DIR")]
    pub(super) home: Option<PathBuf>,
    /// Only check the tasks: each test must fail untouched, and pass after solution/solve.sh
    #[arg(long)]
    pub(super) check: bool,
    /// Also run the tasks that fail that check
    #[arg(long)]
    pub(super) keep_faulty: bool,
    /// How many trials run at once
    #[arg(long, default_value = "1", value_name = "N")]
    pub(super) jobs: NonZeroU16,
    /// Send no request once this many dollars are spent, earlier runs in DIR included
    #[arg(long, value_name = "USD")]
    pub(super) budget: Option<Dollars>,
    /// Start without asking
    #[arg(long)]
    pub(super) yes: bool,
    /// The agent's time in one trial [default: task.toml's, else 1800]
    #[arg(long, value_name = "SECONDS")]
    pub(super) agent_timeout: Option<NonZeroU32>,
    /// The test's time in one trial [default: task.toml's, else 600]
    #[arg(long, value_name = "SECONDS")]
    pub(super) test_timeout: Option<NonZeroU32>,
    /// A line for the report, on what these results are
    #[arg(long, value_name = "TEXT")]
    pub(super) note: Option<String>,
    #[command(flatten)]
    pub(super) harbor: HarborFlags,
    #[command(flatten)]
    pub(super) model: ModelFlags,
    #[command(flatten)]
    pub(super) agent: AgentFlags,
    #[command(flatten)]
    pub(super) overrides: Overrides,
    /// The agent and its arguments. {instruction} becomes the task's text; without it, that is stdin
    #[arg(required_unless_present = "check", last = true, value_name = "AGENT")]
    pub(super) command: Vec<OsString>,
}
