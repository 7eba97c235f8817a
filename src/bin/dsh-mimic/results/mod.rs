//! The results of a comparison, wherever it ran.

pub(crate) mod folder;
pub(crate) mod harbor;
mod journal;

use std::path::Path;

use anyhow::Result;
use dsh_mimic::{__cli::UsageRecord, Effort};
pub(crate) use journal::Traffic;
use serde::{Deserialize, Serialize};

pub(crate) struct Results {
    /// The last is the baseline.
    pub(crate) arms: Vec<Arm>,
    pub(crate) tasks: Vec<String>,
    /// How many trials each arm was to have of each task.
    pub(crate) planned: u32,
    /// The user's words on what these results are.
    pub(crate) note: Option<String>,
    /// The latest attempt at each trial that has one.
    pub(crate) trials: Vec<Trial>,
}

impl Results {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if harbor::is_job(folder) && !folder.join(folder::PLAN).exists() {
            return harbor::read(folder);
        }
        folder::read(folder)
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
        }
    }
}
