//! The results of a comparison, wherever it ran.
//!
//! `folder` is the layout on disk, and `versioned` reads and writes its JSON files. `plan` and
//! `digest` tell whether a run may be resumed, and `schema_1` handles the first layout. `journal`
//! reads a trial's journal, and `harbor` a Harbor job.

pub(crate) mod digest;
pub(crate) mod folder;
pub(crate) mod harbor;
mod journal;
pub(crate) mod plan;
mod schema_1;
mod versioned;

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use dsh_mimic::{Effort, trajectory::UsageRecord};
pub(crate) use journal::{AgentsRun, Traffic};
use serde::{Deserialize, Serialize};

use self::{
    folder::{HARBOR, PLAN},
    plan::Plan,
};

/// This release, which each plan and trial records.
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Default)]
pub(crate) struct Results {
    pub(crate) setup: Setup,
    /// The last is the baseline.
    pub(crate) arms: Vec<Arm>,
    pub(crate) tasks: Vec<String>,
    /// How many trials each arm was to have of each task.
    pub(crate) planned: u32,
    /// The user's words on what these results are.
    pub(crate) note: Option<String>,
    /// The latest attempt at each trial that has one.
    pub(crate) trials: Vec<Trial>,
    /// The attempts that a later one replaced.
    pub(crate) discarded: Vec<Trial>,
}

/// How a comparison was run.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Setup {
    /// The agent's program.
    pub(crate) agent: Option<String>,
    pub(crate) date: Option<String>,
    pub(crate) shared_home: bool,
    pub(crate) faulty_tasks: Vec<FaultyTask>,
}

/// A task that failed its check. It is among the tasks only if the user insisted.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FaultyTask {
    pub(crate) name: String,
    pub(crate) why: String,
}

/// As `2026-01-31`, in UTC.
pub(crate) fn date_of(time: SystemTime) -> String {
    let time = humantime::format_rfc3339_seconds(time).to_string();
    time.split('T').take(1).collect()
}

impl Results {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if harbor::is_job(folder) && !folder.join(PLAN).exists() {
            return harbor::read(folder);
        }
        let shown = folder.display();
        let plan = Plan::stored_in(folder)?;
        let plan = plan.with_context(|| format!("{shown} holds no results: it has no {PLAN}"))?;
        let (mut trials, mut discarded) = (Vec::new(), Vec::new());
        for slot in plan.slots() {
            let mut attempts = slot.finished(folder)?;
            trials.extend(attempts.pop());
            discarded.extend(attempts);
        }
        Ok(Self {
            setup: Setup {
                agent: Some(plan.agent.it.name),
                date: plan.date,
                shared_home: !plan.fresh_homes && !folder.join(HARBOR).is_dir(),
                faulty_tasks: plan.faulty_tasks,
            },
            trials,
            discarded,
            arms: plan.arms.into_iter().map(|arm| arm.it).collect(),
            tasks: plan.tasks.into_iter().map(|task| task.it.name).collect(),
            planned: plan.trials,
            note: plan.note,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Arm {
    pub(crate) name: String,
    pub(crate) model: String,
    /// `None` where the agent's own stayed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) effort: Option<Effort>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trial {
    pub(crate) task: String,
    pub(crate) arm: String,
    /// From 1.
    pub(crate) number: u32,
    pub(crate) outcome: Outcome,
    /// What went wrong, such as a timeout or the provider's status.
    pub(crate) detail: Option<String>,
    /// The agent's time, without the test's.
    pub(crate) seconds: f64,
    /// `None` where the provider reported none.
    pub(crate) tokens: Option<UsageRecord>,
    /// The hosts that a router passed its conversation to, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) served_by: Vec<String>,
    /// The release that ran it. Harbor's own records don't say.
    #[serde(default = "schema_1::version")]
    pub(crate) version: Option<String>,
    /// Where its files are.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
}

impl Trial {
    pub(crate) fn agents_log(&self) -> Option<PathBuf> {
        let of_harbor = || harbor::agents_log(&self.folder);
        let of_imported = || harbor::agents_log(&self.folder.join(folder::HARBORS_TRIAL));
        let own = plain_file(self.folder.join(folder::AGENTS_LOG));
        own.or_else(of_imported).or_else(of_harbor)
    }

    pub(crate) fn changes(&self) -> Option<PathBuf> {
        plain_file(self.folder.join(folder::CHANGES))
    }
}

/// An agent may have written it, so a link in its place is not followed.
fn plain_file(path: PathBuf) -> Option<PathBuf> {
    path.symlink_metadata().ok()?.is_file().then_some(path)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Pass,
    Fail,
    ProviderFailure,
    /// The arm should have bootstrapped, so the trial says nothing of it.
    NotBootstrapped,
    /// Harbor could not start the sandbox or the agent, or got no reward from the test.
    SandboxFailure,
    /// The agent never began its conversation, so the arm played no part.
    AgentFailure,
    /// The journal lost a line, which might have changed the verdict.
    IncompleteRecord,
    /// The budget stopped it.
    OverBudget,
}

impl Outcome {
    /// The others are counted apart, and tried again.
    pub(crate) fn counts(self) -> bool {
        matches!(self, Self::Pass | Self::Fail)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::ProviderFailure => "provider failure",
            Self::NotBootstrapped => "not bootstrapped",
            Self::SandboxFailure => "sandbox failure",
            Self::AgentFailure => "agent failure",
            Self::IncompleteRecord => "incomplete record",
            Self::OverBudget => "over budget",
        }
    }
}
