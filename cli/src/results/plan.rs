//! What a folder's comparison is of, and whether a later run may go on with it.

use std::{fs, ops::Not, path::Path};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Arm, FaultyTask, Traffic, date_of,
    folder::{self, JOURNAL, PLAN, Slot},
    schema_1, versioned,
};

/// The hashes tell whether a later run is of the same things.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    /// The release of the latest run.
    #[serde(default = "schema_1::version")]
    pub(crate) version: Option<String>,
    pub(crate) tasks: Vec<Hashed<Task>>,
    pub(crate) arms: Vec<PlannedArm>,
    /// Its arguments may hold a secret, so they are only hashed.
    pub(crate) agent: Hashed<Named>,
    pub(crate) trials: u32,
    pub(crate) note: Option<String>,
    /// Of the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) date: Option<String>,
    /// Whether every trial so far had a home folder of its own.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) fresh_homes: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) faulty_tasks: Vec<FaultyTask>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hashed<T> {
    #[serde(flatten)]
    pub(crate) it: T,
    pub(crate) sha256: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Named {
    pub(crate) name: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Task {
    pub(crate) name: String,
    /// It tells better than `sha256` whether the task has changed, but not every release wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) content_sha256: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PlannedArm {
    #[serde(flatten)]
    pub(crate) it: Arm,
    #[serde(flatten)]
    pub(crate) known_by: KnownBy,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum KnownBy {
    /// The provider, and the policy's settings that the user chose. No default is among them, so
    /// a release may change one.
    Settings(Map<String, Value>),
    /// Schema 1 stored only a hash.
    Sha256(String),
}

impl PlannedArm {
    fn continues(&self, old: &Self) -> bool {
        let has_same_settings = match (&self.known_by, &old.known_by) {
            (KnownBy::Settings(settings), KnownBy::Sha256(stored)) => {
                schema_1::arm_hash(settings, &self.it.model).as_ref() == Some(stored)
            }
            (new, old) => new == old,
        };
        self.it == old.it && has_same_settings
    }
}

impl Plan {
    pub(crate) fn stored_in(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(PLAN);
        if !file.exists() {
            return Ok(None);
        }
        let mut plan: Self = versioned::load(&file)?;
        // Not every release wrote a date.
        plan.date = plan.date.or_else(|| {
            let journals = folder::all_attempts(folder).map(|(_, it)| it.join(JOURNAL));
            let starts = journals.filter_map(|journal| Traffic::read(&journal).ok()?.started);
            starts.min().map(date_of)
        });
        Ok(Some(plan))
    }

    /// In the order that they run. Every task has its first trials before any has its second, so
    /// a run that stops early leaves a fair sample. The arms take turns at going first.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        (1..=self.trials).flat_map(move |number| {
            let turns = self.tasks.iter().zip(number as usize - 1..);
            turns.flat_map(move |(task, first)| {
                let arms = self
                    .arms
                    .iter()
                    .cycle()
                    .skip(first % self.arms.len().max(1));
                arms.take(self.arms.len()).map(move |arm| Slot {
                    task: &task.it.name,
                    arm: &arm.it.name,
                    number,
                })
            })
        })
    }

    fn task(&self, name: &str) -> Option<&Hashed<Task>> {
        self.tasks.iter().find(|task| task.it.name == name)
    }

    pub(crate) fn has_task(&self, name: &str) -> bool {
        self.task(name).is_some()
    }

    pub(crate) fn has_faulty_task(&self, name: &str) -> bool {
        self.faulty_tasks.iter().any(|task| task.name == name)
    }

    /// Whether both plans have this task, and it is unchanged.
    pub(crate) fn keeps_task(&self, name: &str, old: &Self) -> bool {
        match (self.task(name), old.task(name)) {
            (Some(new), Some(old)) if old.it.content_sha256.is_none() => new.sha256 == old.sha256,
            (Some(new), Some(old)) => new.it.content_sha256 == old.it.content_sha256,
            _ => false,
        }
    }

    /// The earlier run of this plan that the folder holds. A folder with anything else is refused.
    pub(crate) fn earlier_in(&self, folder: &Path) -> Result<Option<Self>> {
        let shown = folder.display();
        let Some(old) = Self::stored_in(folder)? else {
            let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
            ensure!(
                entries.all(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")),
                "{shown} is not empty, and holds no results; choose another --out"
            );
            return Ok(None);
        };
        let is_new = |name: &&str| !old.has_task(name) && !old.has_faulty_task(name);
        let other = if let Some(name) = old.task_names().find(|it| !self.has_task(it)) {
            format!("other tasks (`{name}` is gone)")
        } else if let Some(name) = self.task_names().find(is_new) {
            format!("other tasks (`{name}` is new)")
        } else if let Some(arm) = first_other_arm(&old.arms, &self.arms) {
            format!("other arms (`{}` differs)", arm.it.name)
        } else if old.agent != self.agent {
            "another agent, or other arguments for it".into()
        } else if old.trials > self.trials {
            format!("--trials {}", old.trials)
        } else {
            return Ok(Some(old));
        };
        bail!("{shown} was made with {other}; choose another --out")
    }

    fn task_names(&self) -> impl Iterator<Item = &str> {
        self.tasks.iter().map(|task| task.it.name.as_str())
    }

    /// Takes over from an earlier run, whose trials still count where their task is unchanged.
    pub(crate) fn succeed(&mut self, old: Self, folder: &Path) -> Result<()> {
        for name in old.task_names().filter(|name| !self.keeps_task(name, &old)) {
            folder::set_aside(folder, name)?;
        }
        self.fresh_homes &= old.fresh_homes;
        self.date = old.date.or(self.date.take());
        Ok(())
    }

    pub(crate) fn store_in(&self, folder: &Path) -> Result<()> {
        versioned::store(&folder.join(PLAN), self)
    }
}

/// An arm that the two lists don't share, or that has moved.
fn first_other_arm<'a>(old: &'a [PlannedArm], new: &'a [PlannedArm]) -> Option<&'a PlannedArm> {
    let pairs = old.iter().zip(new);
    let same = pairs.take_while(|(old, new)| new.continues(old)).count();
    let longer = if old.len() > new.len() { old } else { new };
    longer.get(same)
}
