//! Where things are in a folder of results.
//!
//! `eval.json` has the plan. Each attempt at a trial has the folder `trials/TASK/ARM/NUMBER-ATTEMPT`,
//! which holds a `result.json` once it has finished.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::{
    Trial,
    versioned::{load, store},
};

pub(crate) const PLAN: &str = "eval.json";
const LOCK: &str = ".lock";
const TRIALS: &str = "trials";
/// The trials of tasks that have changed since. They are as deep as in `TRIALS`, so their links hold.
const SET_ASIDE: &str = "set-aside";
/// Harbor's tasks and jobs.
pub(crate) const HARBOR: &str = "harbor";

const RESULT: &str = "result.json";
pub(crate) const JOURNAL: &str = "journal.jsonl";
pub(crate) const AGENTS_LOG: &str = "agent.log";
pub(crate) const CHANGES: &str = "changes.diff";
/// An attempt's link to Harbor's trial, with the logs and the trajectory.
pub(crate) const HARBORS_TRIAL: &str = "harbor";

/// One trial of the plan.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub(crate) task: &'a str,
    pub(crate) arm: &'a str,
    pub(crate) number: u32,
}

impl Slot<'_> {
    fn attempt(self, folder: &Path, attempt: usize) -> PathBuf {
        let of_arm = folder.join(TRIALS).join(self.task).join(self.arm);
        of_arm.join(format!("{}-{attempt}", self.number))
    }

    /// The folders of its attempts so far, finished or not.
    fn attempts(self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let all = (1..).map(move |attempt| self.attempt(folder, attempt));
        all.take_while(|attempt| attempt.exists())
    }

    pub(crate) fn begin_attempt(self, folder: &Path) -> Result<PathBuf> {
        let attempt = self.attempt(folder, self.attempts(folder).count() + 1);
        fs::create_dir_all(&attempt).with_context(|| attempt.display().to_string())?;
        Ok(attempt)
    }

    /// The attempts that finished, in order.
    pub(crate) fn finished(self, folder: &Path) -> Result<Vec<Trial>> {
        let finished = self.attempts(folder).filter(|it| it.join(RESULT).exists());
        let read = |folder: PathBuf| {
            let trial = load(&folder.join(RESULT))?;
            Ok(Trial { folder, ..trial })
        };
        finished.map(read).collect()
    }
}

pub(crate) fn finish_attempt(trial: &Trial) -> Result<()> {
    store(&trial.folder.join(RESULT), trial)
}

/// Every attempt that has begun, set aside or not, with its arm's name.
pub(crate) fn all_attempts(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let walks =
        [TRIALS, SET_ASIDE].map(|part| WalkDir::new(folder.join(part)).min_depth(3).max_depth(3));
    let attempts = walks.into_iter().flatten().flatten();
    attempts
        .filter(|it| it.file_type().is_dir())
        .filter_map(|attempt| {
            let arm = attempt.path().parent()?.file_name()?.to_str()?.to_owned();
            Some((arm, attempt.into_path()))
        })
}

/// From now on, the task's trials so far count only as money spent.
pub(super) fn set_aside(folder: &Path, task: &str) -> Result<()> {
    let (trials, aside) = (folder.join(TRIALS).join(task), folder.join(SET_ASIDE));
    if !trials.exists() {
        return Ok(());
    }
    fs::create_dir_all(&aside)?;
    let mut places = (1..u32::MAX).map(|number| aside.join(format!("{task}-{number}")));
    let place = places
        .find(|it| !it.exists())
        .context("too many are set aside")?;
    fs::rename(&trials, place).with_context(|| format!("can't move {}", trials.display()))
}

/// An empty file that only its owner can read, even if it was there before.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(true).open(path)?;
    // It may be a terminal or a pipe.
    if file.metadata()?.is_file() {
        keep_to_owner(path)?;
    }
    Ok(file)
}

#[cfg(unix)]
fn keep_to_owner(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = path.metadata()?.permissions().mode();
    fs::set_permissions(path, fs::Permissions::from_mode(mode & !0o077))
}

/// A file takes its folder's access list.
#[cfg(not(unix))]
fn keep_to_owner(path: &Path) -> io::Result<()> {
    path.metadata().map(drop)
}

/// Makes the folder its owner's alone, and this process's for as long as the file that it gives is open.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let named = || folder.display().to_string();
    fs::create_dir_all(folder).with_context(named)?;
    keep_to_owner(folder).with_context(named)?;
    let lock = File::create(folder.join(LOCK)).with_context(named)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another eval is running in {}", named()),
        locked => locked.with_context(named)?,
    }
    Ok(lock)
}
