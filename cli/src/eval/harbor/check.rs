//! The check of tasks, in Harbor's sandboxes and by two agents of its own.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Harbor, cancel, job, tasks};
use crate::{
    eval::{
        Task,
        check::{FAILS_SOLVED, PASSES_UNTOUCHED, announce},
        process::last_lines,
        progress::INTERRUPTIONS,
    },
    note,
    report::visible,
    results::{FaultyTask, harbor},
    signals::Signals,
};

/// It changes nothing.
const NOP: &str = "nop";
/// It runs the solution.
const ORACLE: &str = "oracle";

impl Harbor<'_> {
    /// It gives `None` if it was interrupted.
    pub(in crate::eval) async fn check(&self, tasks: &[&Task]) -> Result<Option<Vec<FaultyTask>>> {
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path().canonicalize()?;
        let folders = tasks::prepare(tasks, &scratch)?;
        let mut interruptions = Signals::catch(INTERRUPTIONS)?;
        let (mut faulty, mut sound) = (Vec::new(), tasks.to_vec());
        for (agent, should_pass, why) in
            [(NOP, false, PASSES_UNTOUCHED), (ORACLE, true, FAILS_SOLVED)]
        {
            let tasks = sound
                .iter()
                .filter(|task| agent == NOP || task.has_solution());
            let tasks: Vec<_> = tasks.copied().collect();
            if tasks.is_empty() {
                continue;
            }
            let names: Vec<_> = tasks.iter().map(|task| task.name.as_str()).collect();
            let job = scratch.join(agent);
            let config = json!({"name": agent, "override_timeout_sec": self.flags.agent_timeout});
            job::write(&job, self.flags, &[config], &names, &folders)?;
            let mut running = self.start(&job, std::process::Stdio::null())?;
            tokio::select! {
                status = running.wait() => drop(status?),
                _ = interruptions.next() => {
                    cancel(&running);
                    running.wait().await?;
                    return Ok(None);
                }
            }

            let trials = harbor::trial_folders(&job)?;
            let tested: Vec<_> = trials.iter().filter_map(|it| harbor::tested(it)).collect();
            let mut unchecked = Vec::new();
            for task in tasks {
                match tested
                    .iter()
                    .find(|(folder, _)| *folder == folders[&*task.name])
                {
                    Some((_, has_passed)) if *has_passed == should_pass => {}
                    Some(_) => faulty.push(announce(task, why, "")),
                    None => unchecked.push(task.name.as_str()),
                }
            }
            self.excuse(&unchecked, &job)?;
            sound.retain(|task| {
                !faulty.iter().any(|it| it.name == task.name) && !unchecked.contains(&&*task.name)
            });
        }
        Ok(Some(faulty))
    }

    /// A sandbox that fails is no fault of the task's test, and a trial of it would be counted apart.
    fn excuse(&self, unchecked: &[&str], job: &Path) -> Result<()> {
        if unchecked.is_empty() {
            return Ok(());
        }
        let (names, output) = (
            visible(&unchecked.join(", ")),
            last_lines(&job.with_extension("log"))?,
        );
        let why = format!(
            "Harbor gave no reward, so these are not checked: {names}. Its output ends:\n{output}"
        );
        ensure!(!self.flags.check, why);
        note(why);
        Ok(())
    }
}
