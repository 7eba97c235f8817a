//! A Harbor job whose agents are those of `dsh_mimic.harbor`.
//!
//! The job's own `result.json` merges the arms, so only its trials are read.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use dsh_mimic::Preset;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    AgentsRun, Arm, Outcome, Results, Setup, Traffic, Trial, date_of, folder::JOURNAL, plain_file,
};
use crate::{input, launch::LAUNCHERS};

const CONFIG: &str = "config.json";
const RESULT: &str = "result.json";
const AGENT_TIMEOUT: &str = "AgentTimeoutError";
const TEST_TIMEOUT: &str = "VerifierTimeoutError";

#[derive(Deserialize)]
struct Job {
    n_attempts: Option<u32>,
    #[serde(default)]
    agents: Vec<Agent>,
}

#[derive(Default, Deserialize)]
struct Agent {
    import_path: Option<String>,
    model_name: Option<String>,
    #[serde(default)]
    kwargs: Options,
}

#[derive(Default, Deserialize)]
struct Options {
    preset: Option<Preset>,
    arm: Option<String>,
}

impl Agent {
    fn program(&self) -> Option<&'static str> {
        let (_, class) = self.import_path.as_ref()?.rsplit_once(':')?;
        let launcher = LAUNCHERS.iter().find(|it| it.harbor_class == Some(class))?;
        Some(launcher.program)
    }

    fn arm(&self) -> Result<Arm> {
        let preset = self.kwargs.preset.context(
            "it has an agent with no `preset`, and only those of dsh_mimic.harbor keep a journal",
        )?;
        let model = self.model_name.as_deref().unwrap_or_default();
        Ok(Arm {
            name: self.kwargs.arm.clone().unwrap_or(preset.to_string()),
            model: model.split_once('/').map_or(model, |it| it.1).into(),
            effort: None,
        })
    }
}

#[derive(Deserialize)]
struct Config {
    task: Task,
    #[serde(default)]
    agent: Agent,
}

#[derive(Deserialize)]
struct Task {
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Ended {
    task_name: String,
    config: Config,
    verifier_result: Option<Verdict>,
    exception_info: Option<Exception>,
    agent_execution: Option<Span>,
    step_results: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Verdict {
    rewards: Option<BTreeMap<String, f64>>,
}

#[derive(Deserialize)]
struct Exception {
    exception_type: String,
}

#[derive(Deserialize)]
struct Span {
    started_at: Option<String>,
    finished_at: Option<String>,
}

impl Ended {
    fn exception(&self) -> Option<&str> {
        Some(&self.exception_info.as_ref()?.exception_type)
    }

    /// The one named `reward`, or the only one.
    fn reward(&self) -> Option<f64> {
        let rewards = self.verifier_result.as_ref()?.rewards.as_ref()?;
        match rewards.len() {
            1 => rewards.values().next().copied(),
            _ => rewards.get("reward").copied(),
        }
    }

    fn agents_time(&self) -> Option<Duration> {
        let span = self.agent_execution.as_ref()?;
        let time = |text: &Option<String>| humantime::parse_rfc3339(text.as_ref()?).ok();
        let (start, end) = (time(&span.started_at)?, time(&span.finished_at)?);
        end.duration_since(start).ok()
    }

    /// Harbor's `reward_valid` plays no part: it is a guess from the agent's output, and the journal knows.
    fn judge(&self, traffic: Option<&Traffic>) -> (Outcome, Option<String>) {
        let exception = self.exception().map(|name| match name {
            AGENT_TIMEOUT => "the agent timed out".into(),
            TEST_TIMEOUT => "the test timed out".into(),
            name => String::from(name),
        });
        let apart = |why: &str| {
            let why = exception.clone().unwrap_or(why.into());
            (Outcome::SandboxFailure, Some(why))
        };
        let Some(traffic) = traffic else {
            return apart("no journal came back");
        };
        let should_bootstrap = self.config.agent.kwargs.preset != Some(Preset::Native);
        let run = AgentsRun {
            time: self.agents_time().unwrap_or_default(),
            timed_out: self.exception() == Some(AGENT_TIMEOUT),
        };
        if let Some((outcome, why)) = traffic.fault(should_bootstrap, run) {
            let details = Vec::from_iter([why].into_iter().chain(exception));
            return (outcome, Some(details.join("; ")));
        }
        match self.has_passed() {
            Some(true) => (Outcome::Pass, exception),
            Some(false) => (Outcome::Fail, exception),
            None => apart("the test gave no reward named `reward`"),
        }
    }

    fn has_passed(&self) -> Option<bool> {
        let timed_out = self.exception() == Some(TEST_TIMEOUT);
        self.reward()
            .map(|it| it >= 1.0)
            .or(timed_out.then_some(false))
    }
}

pub(super) fn is_job(folder: &Path) -> bool {
    folder.join(CONFIG).is_file()
}

pub(super) fn read(folder: &Path) -> Result<Results> {
    let job: Job = load(&folder.join(CONFIG))?;
    let named = || format!("the Harbor job {}", folder.display());
    let mut arms = arms(&job).with_context(named)?;
    let (mut trials, mut numbers) = (Vec::new(), HashMap::new());
    let mut starts = Vec::new();
    for trial in trial_folders(folder)? {
        if let Some((mut trial, traffic)) = finished(&trial)? {
            starts.extend(traffic.started);
            for arm in arms.iter_mut().filter(|arm| arm.name == trial.arm) {
                arm.effort = arm.effort.or(traffic.effort);
            }
            let number = numbers.entry((trial.task.clone(), trial.arm.clone()));
            trial.number = *number.and_modify(|it| *it += 1).or_insert(1);
            trials.push(trial);
        }
    }
    let tasks: BTreeSet<_> = trials.iter().map(|trial| trial.task.clone()).collect();
    let counts = numbers.into_values().chain(job.n_attempts);
    let programs = BTreeSet::from_iter(job.agents.iter().filter_map(Agent::program));
    Ok(Results {
        setup: Setup {
            agent: (!programs.is_empty()).then(|| Vec::from_iter(programs).join(" and ")),
            date: starts.into_iter().min().map(date_of),
            ..Setup::default()
        },
        arms,
        tasks: tasks.into_iter().collect(),
        planned: counts.max().unwrap_or(1),
        trials,
        ..Results::default()
    })
}

fn arms(job: &Job) -> Result<Vec<Arm>> {
    let mut arms = Vec::<Arm>::new();
    for agent in &job.agents {
        let arm = agent.arm()?;
        if arms.iter().any(|other| other.name == arm.name) {
            bail!(
                "two agents are the arm `{}`; name each with the option `arm`",
                arm.name
            );
        }
        arms.push(arm);
    }
    ensure!(arms.len() > 1, "a comparison needs two agents in one job");
    Ok(arms)
}

/// The trials that have begun, by name.
pub(crate) fn trial_folders(job: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(job).with_context(|| job.display().to_string())? {
        let folder = entry?.path();
        if folder.join(CONFIG).is_file() || folder.join(RESULT).is_file() {
            folders.push(folder);
        }
    }
    folders.sort();
    Ok(folders)
}

/// The task's folder and the arm's name, of a trial that may not have finished.
pub(crate) fn task_and_arm(trial: &Path) -> Result<(PathBuf, String)> {
    let config: Config = load(&trial.join(CONFIG))?;
    Ok((
        config.task.path.unwrap_or_default(),
        config.agent.arm()?.name,
    ))
}

pub(crate) fn journal(trial: &Path) -> Option<PathBuf> {
    plain_file(trial.join("agent").join(JOURNAL))
}

/// Harbor names it after the agent.
pub(super) fn agents_log(trial: &Path) -> Option<PathBuf> {
    let files = fs::read_dir(trial.join("agent"))
        .ok()?
        .flatten()
        .map(|it| it.path());
    let texts = files.filter(|file| file.extension().is_some_and(|it| it == "txt"));
    texts.filter_map(plain_file).min()
}

/// The folder of a trial's task, and whether its test passed, whatever the agent was.
pub(crate) fn tested(trial: &Path) -> Option<(PathBuf, bool)> {
    let ended: Ended = load(&trial.join(RESULT)).ok()?;
    let has_passed = ended.has_passed()?;
    Some((ended.config.task.path?, has_passed))
}

/// `None` for a trial that is still running, or was cancelled. Harbor gives its trials no number.
pub(crate) fn finished(trial: &Path) -> Result<Option<(Trial, Traffic)>> {
    let file = trial.join(RESULT);
    if !file.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(None);
    }
    let ended: Ended = load(&file)?;
    ensure!(
        ended.step_results.is_none(),
        "{}: a task with several steps can't be compared",
        file.display()
    );
    // A trial that a signal caught between two steps has no exception either.
    let was_cut = ended.exception().is_none() && ended.verifier_result.is_none();
    if was_cut || ended.exception() == Some("CancelledError") {
        return Ok(None);
    }
    let traffic = journal(trial).map(|it| Traffic::read(&it)).transpose()?;
    let (outcome, detail) = ended.judge(traffic.as_ref());
    let traffic = traffic.unwrap_or_default();
    let trial = Trial {
        folder: trial.into(),
        arm: ended.config.agent.arm()?.name,
        number: 1,
        outcome,
        detail,
        seconds: ended.agents_time().unwrap_or_default().as_secs_f64(),
        tokens: traffic.tokens,
        served_by: traffic.served_by.clone(),
        version: None,
        task: ended.task_name,
    };
    Ok(Some((trial, traffic)))
}

fn load<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(&input::read_file(file)?).with_context(|| file.display().to_string())
}
