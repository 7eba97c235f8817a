//! Imports Harbor's trials as attempts in our folder of results.

use std::{
    collections::HashSet,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::tasks::Folders;
use crate::{
    eval::schedule,
    results::{
        Traffic, Trial,
        folder::{self, HARBORS_TRIAL, JOURNAL, Slot},
        harbor,
        plan::Plan,
    },
};

/// From `trials/TASK/ARM/ATTEMPT`.
const JOBS: &str = "../../../../harbor/jobs";

pub(super) struct TrialImporter<'a> {
    out: &'a Path,
    tasks: &'a Folders<'a>,
    /// The release that started the plan's jobs.
    version: Option<String>,
    left: Vec<Slot<'a>>,
    /// The targets of the links so far.
    imported: HashSet<PathBuf>,
}

impl<'a> TrialImporter<'a> {
    pub(super) fn new(plan: &'a Plan, out: &'a Path, tasks: &'a Folders<'a>) -> Result<Self> {
        let attempts = folder::all_attempts(out);
        let links =
            attempts.filter_map(|(_, attempt)| attempt.join(HARBORS_TRIAL).read_link().ok());
        Ok(Self {
            out,
            tasks,
            version: plan.version.clone(),
            left: schedule::to_run(plan, out)?,
            imported: links.collect(),
        })
    }

    pub(super) fn left(&self) -> &[Slot<'a>] {
        &self.left
    }

    /// The trials that are new, of a job that is running.
    pub(super) fn import_finished(&mut self, job: &Path) -> Result<Vec<(Trial, Traffic)>> {
        self.import(job, false)
    }

    /// Of a job that has ended. Its cancelled trials spent tokens too, so their journals are kept.
    pub(super) fn import_all(&mut self, job: &Path) -> Result<Vec<(Trial, Traffic)>> {
        self.import(job, true)
    }

    fn import(&mut self, job: &Path, has_ended: bool) -> Result<Vec<(Trial, Traffic)>> {
        let mut finished = Vec::new();
        for (trial, target) in self.not_imported(job)? {
            // Harbor may be writing it, or may have been killed while it was.
            let result = harbor::finished(&trial).ok().flatten();
            if result.is_none() && !has_ended {
                continue;
            }
            let Some(at) = self.place_of(&trial) else {
                continue;
            };
            let attempt = self.left[at].begin_attempt(self.out)?;
            symlink(&target, attempt.join(HARBORS_TRIAL))?;
            self.imported.insert(target);
            if let Some(journal) = harbor::journal(&trial) {
                fs::copy(journal, attempt.join(JOURNAL))?;
            }
            if let Some((mut trial, traffic)) = result {
                let slot = self.left.remove(at);
                (trial.task, trial.number, trial.folder) = (slot.task.into(), slot.number, attempt);
                trial.version.clone_from(&self.version);
                folder::finish_attempt(&trial)?;
                finished.push((trial, traffic));
            }
        }
        Ok(finished)
    }

    /// The arm and the traffic so far of each running trial whose sandbox shares its logs.
    pub(super) fn running(&self, job: &Path) -> Result<Vec<(String, Traffic)>> {
        let trials = self
            .not_imported(job)?
            .into_iter()
            .filter_map(|(trial, _)| {
                let traffic = Traffic::read(&harbor::journal(&trial)?).ok()?;
                Some((harbor::task_and_arm(&trial).ok()?.1, traffic))
            });
        Ok(trials.collect())
    }

    /// Each with the target of its link.
    fn not_imported(&self, job: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut trials = Vec::new();
        for trial in harbor::trial_folders(job)? {
            let target = Path::new(JOBS).join(trial.strip_prefix(job.with_file_name(""))?);
            if !self.imported.contains(&target) {
                trials.push((trial, target));
            }
        }
        Ok(trials)
    }

    /// The first trial that is left of its task and arm.
    fn place_of(&self, trial: &Path) -> Option<usize> {
        let (task, arm) = harbor::task_and_arm(trial).ok()?;
        let is_its = |slot: &Slot<'_>| slot.arm == arm && self.tasks[slot.task] == task;
        self.left.iter().position(is_its)
    }
}
