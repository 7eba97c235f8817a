//! The files that tell Harbor what to run.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Error, Result, ensure};
use serde_json::{Map, Value, json};

use super::tasks::Folders;
use crate::{
    eval::{Arm, Flags},
    launch::LAUNCHERS,
    results::folder::Slot,
};

/// The agent's options that come from the arm.
const OF_THE_ARM: [&str; 5] = ["arm", "preset", "settings", "upstream", "key_variable"];

/// The agents that Harbor can install, as a list for people.
pub(super) fn agent_names() -> String {
    let installable = LAUNCHERS.iter().filter(|it| it.harbor_class.is_some());
    let names: Vec<_> = installable.map(|it| it.program).collect();
    names.join(", ")
}

/// `KEY=VALUE`. As on Harbor's command line, a value that reads as JSON is JSON.
#[derive(Clone)]
pub(super) struct Setting(String, Value);

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let pair = text
            .split_once('=')
            .filter(|_| !text.starts_with(['-', '=']));
        let (key, value) = pair.context("expected KEY=VALUE")?;
        Ok(Self(key.into(), value.parse().unwrap_or(value.into())))
    }
}

/// One job: Harbor gives each of its tasks to each of its arms, in turn.
pub(super) struct Batch<'a> {
    arms: Vec<&'a str>,
    /// A task is listed once for each trial.
    tasks: Vec<&'a str>,
}

impl Batch<'_> {
    pub(super) fn size(&self) -> usize {
        self.arms.len() * self.tasks.len()
    }
}

/// A first run is one batch. A later one has a batch for each set of arms that some trial lacks.
pub(super) fn batches<'a>(left: &[Slot<'a>]) -> Vec<Batch<'a>> {
    let mut batches = Vec::<Batch<'a>>::new();
    for turn in left.chunk_by(|a, b| (a.task, a.number) == (b.task, b.number)) {
        let arms: Vec<_> = turn.iter().map(|slot| slot.arm).collect();
        let task = turn[0].task;
        match batches.iter_mut().find(|batch| batch.arms == arms) {
            Some(batch) => batch.tasks.push(task),
            None => batches.push(Batch {
                arms,
                tasks: vec![task],
            }),
        }
    }
    batches
}

/// What every job of a run shares.
pub(super) struct Jobs<'a> {
    flags: &'a Flags,
    pub(super) environment: &'a str,
    class: &'static str,
    agent_options: Map<String, Value>,
}

impl<'a> Jobs<'a> {
    pub(super) fn new(flags: &'a Flags, environment: &'a str, arms: &[Arm]) -> Result<Self> {
        let program = &flags.command[0];
        let known = LAUNCHERS.iter().find(|known| program == known.program);
        let class = known
            .and_then(|known| known.harbor_class)
            .with_context(|| {
                let (program, names) = (program.display(), agent_names());
                format!(
                    "Harbor can't install `{program}`; under --harbor the agent is one of {names}"
                )
            })?;
        ensure!(
            flags.agent.variables.is_empty(),
            "--env is for a local agent: under --harbor, Harbor sets the agent's variables"
        );
        let mut agent_options = Map::new();
        for argument in &flags.command[1..] {
            let Setting(key, value) = argument.to_string_lossy().parse().context(
                "Harbor writes the agent's command line, so give only Harbor's options for it, \
                 such as reasoning_effort=high",
            )?;
            ensure!(
                !OF_THE_ARM.contains(&key.as_str()),
                "the option `{key}` is set by eval's own flags"
            );
            agent_options.insert(key, value);
        }
        let mut upstreams = arms.iter().flat_map(|arm| &arm.settings.chosen.upstream);
        ensure!(
            !upstreams.any(|url| url.contains('?')),
            "under --harbor the upstream may have no query, which Harbor would write into its logs"
        );
        Ok(Self {
            flags,
            environment,
            class,
            agent_options,
        })
    }

    /// Makes the job's folder, and gives the file beside it that describes the job.
    pub(super) fn write(
        &self,
        job: &Path,
        batch: &Batch<'_>,
        arms: &HashMap<&str, &Arm>,
        tasks: &Folders<'_>,
    ) -> Result<PathBuf> {
        fs::create_dir(job).with_context(|| job.display().to_string())?;
        let agents = batch.arms.iter().map(|arm| self.agent(arms[arm], job));
        let tasks = batch
            .tasks
            .iter()
            .map(|task| Ok(json!({"path": text(&tasks[task])?})));
        let options = self.flags.harbor.options.iter().cloned();
        let options: Map<_, _> = options.map(|Setting(key, value)| (key, value)).collect();
        let kind = if self.environment.contains(':') {
            "import_path"
        } else {
            "type"
        };
        let config = json!({
            "job_name": job.file_name().and_then(|name| name.to_str()),
            "jobs_dir": text(&job.with_file_name(""))?,
            "n_concurrent_trials": self.flags.jobs,
            "quiet": true,
            "environment": {kind: self.environment, "kwargs": options},
            "verifier": {"override_timeout_sec": self.flags.test_timeout},
            "agents": agents.collect::<Result<Vec<_>>>()?,
            "tasks": tasks.collect::<Result<Vec<_>>>()?,
        });
        let file = job.with_extension("json");
        fs::write(&file, format!("{config:#}\n"))?;
        Ok(file)
    }

    fn agent(&self, arm: &Arm, job: &Path) -> Result<Value> {
        let settings = job.with_extension(format!("{}.toml", arm.name()));
        fs::write(&settings, arm.settings.to_toml()?)?;
        let mut options = Value::from(self.agent_options.clone());
        options["arm"] = arm.name().into();
        options["preset"] = arm.settings.policy.preset().to_string().into();
        options["settings"] = text(&settings)?.into();
        options["upstream"] = arm.settings.shown_upstream().into();
        options["key_variable"] = arm.model.key_variable.clone().into();
        Ok(json!({
            "import_path": format!("dsh_mimic.harbor:{}", self.class),
            "model_name": format!("{}/{}", arm.settings.endpoint.provider(), arm.model.name()),
            "override_timeout_sec": self.flags.agent_timeout,
            "kwargs": options,
        }))
    }
}

fn text(path: &Path) -> Result<&str> {
    let text = path.to_str();
    text.with_context(|| format!("the path {} is not UTF-8", path.display()))
}
