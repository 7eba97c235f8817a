//! `eval --harbor`: Harbor runs the trials, and each is imported as it ends, as a local one is.
//!
//! Harbor resumes only a job whose settings have not changed, and keeps its failed trials. So each
//! run makes new jobs, of just the trials that are left.
//!
//! `tasks` and `job` write Harbor's input, `importer` reads its output, and `check` validates
//! tasks.

mod check;
mod importer;
mod job;
mod tasks;

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use importer::TrialImporter;
pub(super) use job::Jobs;
use job::{Batch, Setting};
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};

use super::{
    Comparison, Flags, Task,
    process::last_lines,
    progress::{INTERRUPTIONS, Progress, interrupted},
};
use crate::{
    exit::Exit,
    note,
    results::{folder::HARBOR, plan::Plan},
    signals::{self, Signals},
};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub(super) struct HarborFlags {
    #[arg(
        long = "harbor",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "docker",
        value_name = "ENVIRONMENT",
        help = environment_help()
    )]
    pub(super) environment: Option<String>,
    /// An option for that environment
    #[arg(
        long = "harbor-option",
        requires = "environment",
        value_name = "KEY=VALUE"
    )]
    options: Vec<Setting>,
}

fn environment_help() -> String {
    format!(
        "Run each trial in a Harbor environment: docker, modal, daytona, gke, MODULE:CLASS and so on. \
         AGENT is then one of {}, with Harbor's options for it as KEY=VALUE",
        job::agent_names()
    )
}

pub(super) struct Harbor<'a> {
    program: PathBuf,
    environment: &'a str,
    flags: &'a Flags,
}

impl<'a> Harbor<'a> {
    /// `None` without `--harbor`.
    pub(super) fn find(flags: &'a Flags) -> Result<Option<Self>> {
        let Some(environment) = &flags.harbor.environment else {
            return Ok(None);
        };
        // pip puts it beside this command, in a folder that may not be on PATH.
        let beside = env::current_exe()?.with_file_name("harbor");
        let program = which::which(beside).or_else(|_| which::which("harbor"));
        let program = program.ok().context(
            "can't find the program `harbor`: on Python 3.12 or later, install this command's \
             wheel with its extra, as in pip install 'dsh-mimic[harbor]'",
        )?;
        Ok(Some(Self {
            program,
            environment,
            flags,
        }))
    }

    pub(super) fn reach(&self) -> String {
        format!(
            "The agent and the tests run in Harbor's environment {}, which is given the key and may charge for its time.",
            self.environment
        )
    }

    pub(super) async fn run(
        &self,
        comparison: &Comparison<'_>,
        jobs: &Jobs<'_>,
        lock: &File,
    ) -> Result<Exit> {
        let Comparison { out, plan, .. } = comparison;
        let folder = own_folder(out)?;
        let planned = comparison.tasks.iter().filter(|it| plan.has_task(&it.name));
        let tasks = tasks::prepare(&Vec::from_iter(planned), &folder)?;
        let mut importer = TrialImporter::new(plan, out, &tasks)?;
        let mut progress = Progress::new(comparison, importer.left())?;
        let mut interruptions = Signals::catch(INTERRUPTIONS)?;
        while !progress.should_stop()
            && let Some(batch) = Batch::next(importer.left(), comparison)
        {
            let job = numbered_jobs(&folder).find(|job| !job.exists());
            let job = job.context("there are too many jobs")?;
            let agents = jobs.agents(&job, &batch, comparison)?;
            job::write(&job, self.flags, &agents, &batch.tasks, &tasks)?;
            note(format_args!("Harbor's job is {}.", job.display()));
            let left_after = importer.left().len() - batch.size();
            // With the lock, no second eval starts beside a Harbor that outlived the first.
            let mut harbor = self.start(&job, lock.try_clone()?.into())?;

            let (mut is_interrupted, mut is_cancelled) = (false, false);
            let mut of_finished = *progress.budget.spent();
            let status = loop {
                tokio::select! {
                    status = harbor.wait() => break status?,
                    _ = interruptions.next() => (is_interrupted, is_cancelled) = (true, false),
                    () = tokio::time::sleep(POLL) => {}
                }
                for (trial, traffic) in importer.import_finished(&job)? {
                    of_finished += comparison.arm(&trial.arm)?.cost(&traffic);
                    *progress.budget.spent() = of_finished;
                    progress.add(&trial, &traffic);
                }
                if progress.budget.has_limit() {
                    let running = importer.running(&job)?;
                    let costs = running
                        .iter()
                        .filter_map(|(arm, it)| Some(comparison.arm(arm).ok()?.cost(it)));
                    *progress.budget.spent() = of_finished + costs.sum::<f64>();
                }
                let has_more = importer.left().len() > left_after;
                if !is_cancelled && (is_interrupted || progress.should_stop() && has_more) {
                    cancel(&harbor);
                    is_cancelled = true;
                }
            };
            let last = importer.import_all(&job)?;
            *progress.budget.spent() = comparison.spent()?;
            for (trial, traffic) in last {
                progress.add(&trial, &traffic);
            }
            if is_interrupted {
                return Ok(interrupted());
            }
            if !is_cancelled && importer.left().len() > left_after {
                return Err(ended_early(status, &job));
            }
        }
        Ok(progress.conclude(importer.left().len()))
    }

    /// Its output goes to a file beside the job.
    fn start(&self, job: &Path, input: Stdio) -> Result<Child> {
        // SIGINT is how we cancel Harbor's trials, so Harbor must not inherit it as ignored.
        signals::disregard(Signal::INT)?;
        let log = job.with_extension("log");
        let log = File::create(&log).with_context(|| log.display().to_string())?;
        let mut command = Command::new(&self.program);
        command
            .args(["run", "--config"])
            .arg(job.with_extension("json"));
        command.args(self.flags.yes.then_some("--yes"));
        if env::var_os("HARBOR_TELEMETRY").is_none() {
            command.env("HARBOR_TELEMETRY", "off");
        }
        command.stdin(input).stdout(log.try_clone()?).stderr(log);
        // In a group of its own, it hears of Ctrl-C once, from us.
        command
            .process_group(0)
            .spawn()
            .context("can't start harbor")
    }
}

/// A job goes on when only this command is killed. Its trials belong to the plan of that time.
pub(super) fn import_earlier_jobs(earlier: &Plan, tasks: &[Task], out: &Path) -> Result<()> {
    let folder = own_folder(out)?;
    let tasks = tasks::folders(tasks, &folder);
    let mut importer = TrialImporter::new(earlier, out, &tasks)?;
    for job in numbered_jobs(&folder).take_while(|job| job.exists()) {
        importer.import_all(&job)?;
    }
    Ok(())
}

/// Where Harbor's tasks, settings and jobs go.
fn own_folder(out: &Path) -> Result<PathBuf> {
    fs::create_dir_all(out.join(HARBOR).join("jobs"))?;
    Ok(out.join(HARBOR).canonicalize()?)
}

fn numbered_jobs(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..u32::MAX).map(|number| folder.join("jobs").join(number.to_string()))
}

fn cancel(harbor: &Child) {
    note("Waiting for Harbor to cancel its trials, and remove their sandboxes.");
    let id = harbor.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    // It fails only if Harbor has just ended.
    let _ = id.map(|id| kill_process(id, Signal::INT));
}

fn ended_early(status: ExitStatus, job: &Path) -> anyhow::Error {
    let log = job.with_extension("log");
    let last = last_lines(&log).unwrap_or_default();
    let hint = if last.contains("No module named 'dsh_mimic") {
        "\nInstall this command's wheel into Harbor's Python environment."
    } else {
        ""
    };
    anyhow!(
        "harbor ended with {status}, before its trials did. {} ends:\n{last}{hint}",
        log.display()
    )
}
