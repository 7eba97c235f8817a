//! What a folder's comparison is of, and whether a later run may go on with it.

use std::{fs, ops::Not, path::Path};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Arm, FaultyTask, Traffic, date_of,
    folder::{self, JOURNAL, Slot},
};

pub(crate) const PLAN: &str = "eval.json";

/// The hashes tell whether a later run is of the same things.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    pub(crate) tasks: Vec<Hashed<Named>>,
    pub(crate) arms: Vec<Hashed<Arm>>,
    /// Its arguments may hold a secret, so they are only hashed.
    pub(crate) agent: Hashed<Named>,
    pub(crate) trials: u32,
    pub(crate) note: Option<String>,
    /// Of the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) date: Option<String>,
    /// Whether every run so far had `--home`.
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

impl Plan {
    pub(crate) fn stored_in(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(PLAN);
        if !file.exists() {
            return Ok(None);
        }
        let mut plan: Self = folder::load(&file)?;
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

    /// The hash of the task with this name.
    pub(crate) fn task(&self, name: &str) -> Option<&str> {
        let task = self.tasks.iter().find(|task| task.it.name == name)?;
        Some(&task.sha256)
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
        let was_left_out = |name: &str| old.faulty_tasks.iter().any(|it| it.name == name);
        let is_new = |name: &&str| old.task(name).is_none() && !was_left_out(name);
        let other = if let Some(name) = old.task_names().find(|it| self.task(it).is_none()) {
            format!("other tasks (`{name}` is gone)")
        } else if let Some(name) = self.task_names().find(is_new) {
            format!("other tasks (`{name}` is new)")
        } else if old.arms != self.arms {
            format!(
                "other arms (`{}` differs)",
                first_other(&old.arms, &self.arms).name
            )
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
        let is_unchanged =
            |name: &str| old.task(name).is_some_and(|it| Some(it) == self.task(name));
        for name in old.task_names().filter(|name| !is_unchanged(name)) {
            folder::set_aside(folder, name)?;
        }
        let still_faulty = old.faulty_tasks.iter().filter(|it| is_unchanged(&it.name));
        let still_faulty: Vec<_> = still_faulty.cloned().collect();
        self.faulty_tasks.extend(still_faulty);
        self.fresh_homes &= old.fresh_homes;
        self.date = old.date.or(self.date.take());
        Ok(())
    }

    pub(crate) fn store_in(&self, folder: &Path) -> Result<()> {
        folder::store(&folder.join(PLAN), self)
    }
}

/// Of two lists that differ, an item that they don't share, or that has moved.
fn first_other<'a, T: PartialEq>(old: &'a [Hashed<T>], new: &'a [Hashed<T>]) -> &'a T {
    let same = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let longer = if old.len() > new.len() { old } else { new };
    &longer[same].it
}
