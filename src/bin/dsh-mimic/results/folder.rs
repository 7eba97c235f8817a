//! A folder of results, schema 1.
//!
//! `eval.json` has the plan. Each attempt at a trial has the folder `trials/TASK/ARM/NUMBER-ATTEMPT`,
//! which holds a `result.json` once it has finished.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Arm, Results, Trial};
use crate::input;

const SCHEMA: u64 = 1;
pub(crate) const PLAN: &str = "eval.json";
pub(crate) const JOURNAL: &str = "journal.jsonl";
const RESULT: &str = "result.json";
const LOCK: &str = ".lock";

/// What is compared. The hashes tell whether a later run is of the same things.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) tasks: Vec<Hashed<Named>>,
    pub(crate) arms: Vec<Hashed<Arm>>,
    /// Its arguments may hold a secret, so they are only hashed.
    pub(crate) agent: Hashed<Named>,
    pub(crate) trials: u32,
    pub(crate) note: Option<String>,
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

/// One trial of the plan.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub(crate) task: &'a str,
    pub(crate) arm: &'a str,
    pub(crate) number: u32,
}

impl Plan {
    pub(crate) fn stored_in(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(PLAN);
        file.exists().then(|| load(&file)).transpose()
    }

    /// In the order that they run: the arms take turns within a task.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        self.tasks.iter().flat_map(move |task| {
            (1..=self.trials).flat_map(move |number| {
                let task = task.it.name.as_str();
                self.arms.iter().map(move |arm| Slot {
                    task,
                    arm: &arm.it.name,
                    number,
                })
            })
        })
    }

    /// Refuses a folder that holds anything but an earlier run of this plan.
    pub(crate) fn check_fits(&self, folder: &Path) -> Result<()> {
        let shown = folder.display();
        let Some(old) = Self::stored_in(folder)? else {
            let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let is_empty =
                entries.all(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
            ensure!(
                is_empty,
                "{shown} is not empty, and holds no results; choose another --out"
            );
            return Ok(());
        };
        let other = if old.tasks != self.tasks {
            format!(
                "other tasks (`{}` differs)",
                first_other(&old.tasks, &self.tasks).name
            )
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
            return Ok(());
        };
        bail!("{shown} was made with {other}; choose another --out")
    }

    /// Makes the folder this plan's, for as long as the file that it gives is open.
    pub(crate) fn claim(&self, folder: &Path) -> Result<File> {
        let named = || folder.display().to_string();
        fs::create_dir_all(folder).with_context(named)?;
        let lock = File::create(folder.join(LOCK)).with_context(named)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another eval is running in {}", named()),
            locked => locked.with_context(named)?,
        }
        self.check_fits(folder)?;
        store(&folder.join(PLAN), self)?;
        Ok(lock)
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

impl Slot<'_> {
    fn attempt(self, folder: &Path, attempt: usize) -> PathBuf {
        let of_arm = folder.join("trials").join(self.task).join(self.arm);
        of_arm.join(format!("{}-{attempt}", self.number))
    }

    /// The folders of its attempts so far, finished or not.
    pub(crate) fn attempts(self, folder: &Path) -> Vec<PathBuf> {
        let all = (1..).map(|attempt| self.attempt(folder, attempt));
        all.take_while(|attempt| attempt.exists()).collect()
    }

    pub(crate) fn begin_attempt(self, folder: &Path) -> Result<PathBuf> {
        let attempt = self.attempt(folder, self.attempts(folder).len() + 1);
        fs::create_dir_all(&attempt).with_context(|| attempt.display().to_string())?;
        Ok(attempt)
    }

    /// The last attempt that finished.
    pub(crate) fn latest(self, folder: &Path) -> Result<Option<Trial>> {
        let mut results = self.attempts(folder).into_iter().map(|it| it.join(RESULT));
        results
            .rfind(|result| result.exists())
            .map(|result| load(&result))
            .transpose()
    }
}

pub(crate) fn finish_attempt(attempt: &Path, trial: &Trial) -> Result<()> {
    store(&attempt.join(RESULT), trial)
}

pub(super) fn read(folder: &Path) -> Result<Results> {
    let shown = folder.display();
    let plan = Plan::stored_in(folder)?;
    let plan = plan.with_context(|| format!("{shown} holds no results: it has no {PLAN}"))?;
    let trials = plan
        .slots()
        .filter_map(|slot| slot.latest(folder).transpose());
    Ok(Results {
        trials: trials.collect::<Result<_>>()?,
        arms: plan.arms.into_iter().map(|arm| arm.it).collect(),
        tasks: plan.tasks.into_iter().map(|task| task.it.name).collect(),
        planned: plan.trials,
        note: plan.note,
    })
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    schema: u64,
    #[serde(flatten)]
    content: T,
}

fn load<T: DeserializeOwned>(file: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        schema: u64,
    }
    let bytes = input::read_file(file)?;
    let parse = || {
        let Version { schema } = serde_json::from_slice(&bytes)?;
        ensure!(
            schema == SCHEMA,
            "unknown schema {schema}; this version of dsh-mimic reads schema {SCHEMA}"
        );
        Ok(serde_json::from_slice(&bytes)?)
    };
    parse().with_context(|| file.display().to_string())
}

/// A crash leaves the whole file or none.
fn store(file: &Path, content: &impl Serialize) -> Result<()> {
    let write = || -> Result<()> {
        let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        let json = serde_json::to_string_pretty(&Versioned {
            schema: SCHEMA,
            content,
        })?;
        writeln!(staged, "{json}")?;
        staged.as_file().sync_all()?;
        staged.persist(file)?;
        Ok(())
    };
    write().with_context(|| format!("can't write {}", file.display()))
}
