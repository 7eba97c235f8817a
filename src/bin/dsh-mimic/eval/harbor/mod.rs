//! `eval --harbor`: Harbor runs the trials, and each is imported as it ends, as a local one is.
//!
//! Harbor resumes only a job whose settings have not changed, and keeps its failed trials. So each
//! run makes new jobs, of just the trials that are left.

mod importer;
mod job;
mod tasks;

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use importer::TrialImporter;
use job::{Jobs, Setting};
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;

use super::{
    Arm, Flags, Task,
    schedule::{INTERRUPTIONS, Progress, interrupted},
};
use crate::{
    exit::Exit,
    note,
    results::folder::Plan,
    signals::{self, Signals},
};

const POLL: Duration = Duration::from_millis(250);
const LAST_LINES: usize = 15;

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
    /// Where its tasks, settings and jobs go.
    folder: PathBuf,
    jobs: Jobs<'a>,
    flags: &'a Flags,
}

impl<'a> Harbor<'a> {
    /// Refuses what Harbor could not run, and writes nothing.
    pub(super) fn find(flags: &'a Flags, environment: &'a str, arms: &[Arm]) -> Result<Self> {
        let jobs = Jobs::new(flags, environment, arms)?;
        // pip puts it beside this command, in a folder that may not be on PATH.
        let beside = env::current_exe()?.with_file_name("harbor");
        let program = which::which(beside).or_else(|_| which::which("harbor"));
        Ok(Self {
            program: program.ok().context(
                "can't find the program `harbor`: on Python 3.12 or later, install this command's \
                 wheel with its extra, as in pip install 'dsh-mimic[harbor]'",
            )?,
            folder: std::path::absolute(flags.out.join("harbor"))?,
            jobs,
            flags,
        })
    }

    pub(super) fn reach(&self) -> String {
        format!(
            "The agent and the tests run in Harbor's environment {}, which is given the key and may charge for its time.",
            self.jobs.environment
        )
    }

    pub(super) async fn run(
        &self,
        plan: &Plan,
        arms: &[Arm],
        tasks: &[Task],
        lock: &File,
    ) -> Result<Exit> {
        let (out, jobs) = (&self.flags.out, self.folder.join("jobs"));
        fs::create_dir_all(&jobs)?;
        let tasks = tasks::prepare(tasks, &self.folder.join("tasks"))?;
        // A job goes on when only this command is killed.
        let mut earlier = TrialImporter::new(plan, out, &tasks)?;
        for job in numbered(&jobs).take_while(|job| job.exists()) {
            earlier.import_all(&job)?;
        }

        let mut importer = TrialImporter::new(plan, out, &tasks)?;
        let by_name = arms.iter().map(|arm| (arm.name(), arm)).collect();
        let mut progress = Progress::new(self.flags, plan, &by_name, importer.left().len())?;
        let mut interruptions = Signals::catch(INTERRUPTIONS)?;
        // SIGINT is how we cancel Harbor's trials, so Harbor must not inherit it as ignored.
        signals::disregard(Signal::INT)?;
        for batch in job::batches(importer.left()) {
            if progress.should_stop() {
                break;
            }
            let job = numbered(&jobs).find(|job| !job.exists());
            let job = job.context("there are too many jobs")?;
            let config = self.jobs.write(&job, &batch, &by_name, &tasks)?;
            let log = job.with_extension("log");
            note(format_args!("Harbor's job is {}.", job.display()));
            let left_after = importer.left().len().saturating_sub(batch.size());
            let harbor = self.command(&config, &log, lock)?.spawn();
            let mut harbor = harbor.context("can't start harbor")?;
            let id = harbor.id().and_then(|id| Pid::from_raw(id.cast_signed()));

            let (mut is_interrupted, mut is_cancelled) = (false, false);
            let status = loop {
                tokio::select! {
                    status = harbor.wait() => break status?,
                    _ = interruptions.next() => (is_interrupted, is_cancelled) = (true, false),
                    () = tokio::time::sleep(POLL) => {}
                }
                for (trial, traffic) in importer.import_finished(&job)? {
                    progress.add(by_name[trial.arm.as_str()], &trial, &traffic);
                }
                let has_more = importer.left().len() > left_after;
                if !is_cancelled && (is_interrupted || progress.should_stop() && has_more) {
                    note("Waiting for Harbor to cancel its trials, and remove their sandboxes.");
                    // It fails only if Harbor has just ended.
                    let _ = id.map(|id| kill_process(id, Signal::INT));
                    is_cancelled = true;
                }
            };
            for (trial, traffic) in importer.import_all(&job)? {
                progress.add(by_name[trial.arm.as_str()], &trial, &traffic);
            }
            if is_interrupted {
                return Ok(interrupted());
            }
            if !is_cancelled && importer.left().len() > left_after {
                return ended_early(status, &log);
            }
        }
        Ok(progress.conclude(importer.left().len()))
    }

    fn command(&self, config: &Path, log: &Path, lock: &File) -> Result<Command> {
        let log = File::create(log).with_context(|| log.display().to_string())?;
        let mut command = Command::new(&self.program);
        command.args(["run", "--config"]).arg(config);
        command.args(self.flags.yes.then_some("--yes"));
        if env::var_os("HARBOR_TELEMETRY").is_none() {
            command.env("HARBOR_TELEMETRY", "off");
        }
        // With the lock, no second eval starts beside a Harbor that outlived the first.
        command.stdin(lock.try_clone()?);
        // In a group of its own, it hears of Ctrl-C once, from us.
        command
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0);
        Ok(command)
    }
}

fn numbered(jobs: &Path) -> impl Iterator<Item = PathBuf> {
    (1..u32::MAX).map(|number| jobs.join(number.to_string()))
}

fn ended_early(status: ExitStatus, log: &Path) -> Result<Exit> {
    let output = fs::read(log)?;
    let output = String::from_utf8_lossy(&output);
    let lines: Vec<_> = output.trim_end().lines().collect();
    let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let hint = if output.contains("No module named 'dsh_mimic") {
        "\nInstall this command's wheel into Harbor's Python environment."
    } else {
        ""
    };
    bail!(
        "harbor ended with {status}, before its trials did. {} ends:\n{last}{hint}",
        log.display()
    )
}
