//! The files that tell Harbor what to run.

use std::{fs, path::Path, str::FromStr};

use anyhow::{Context, Error, Result, ensure};
use serde_json::{Map, Value, json};

use super::tasks::Folders;
use crate::{
    eval::{Arm, Comparison, Flags, Hosts},
    launch::LAUNCHERS,
    results::folder::Slot,
};

/// The agent's options that come from the arm.
const OF_THE_ARM: [&str; 5] = ["arm", "preset", "settings", "upstream", "key_variable"];

/// After a non-zero exit, Harbor guesses one of these from what the agent printed, and then skips
/// the test or voids its reward. The journal knows whether the provider failed.
const GUESSED_ERRORS: [&str; 13] = [
    "AgentAuthenticationError",
    "ApiConnectionClosedError",
    "ApiError",
    "ApiInternalServerError",
    "ApiOverloadedError",
    "ApiProviderResourceNotFoundError",
    "ApiRateLimitError",
    "ApiResponseStalledError",
    "ApiUsageLimitError",
    "ModelNotFoundError",
    "NetworkConnectionError",
    "UnknownApiError",
    "UnsupportedModelParametersError",
];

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

/// One job: Harbor gives each of its tasks to each of its arms, always in the same order.
pub(super) struct Batch<'a> {
    arms: Vec<&'a str>,
    pub(super) tasks: Vec<&'a str>,
}

impl<'a> Batch<'a> {
    /// The first trials that are left, and all that have their number and their order of arms.
    pub(super) fn next(mut left: &[Slot<'a>], of: &Comparison<'_>) -> Option<Self> {
        if !of.hosts.are_settled(of.arms) {
            left = left.get(..1)?;
        }
        let arms_of = |turn: &[Slot<'a>]| Vec::from_iter(turn.iter().map(|slot| slot.arm));
        let turns = left.chunk_by(|a, b| (a.task, a.number) == (b.task, b.number));
        let arms = arms_of(turns.clone().next()?);
        let alike = turns.filter(|turn| turn[0].number == left[0].number && arms_of(turn) == arms);
        let tasks = alike.map(|turn| turn[0].task).collect();
        Some(Self { arms, tasks })
    }

    pub(super) fn size(&self) -> usize {
        self.arms.len() * self.tasks.len()
    }
}

/// What every job of a comparison shares.
pub(in crate::eval) struct Jobs<'a> {
    flags: &'a Flags,
    class: &'static str,
    agent_options: Map<String, Value>,
}

impl<'a> Jobs<'a> {
    pub(in crate::eval) fn new(flags: &'a Flags, arms: &[Arm]) -> Result<Self> {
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
            class,
            agent_options,
        })
    }

    pub(super) fn agents(
        &self,
        job: &Path,
        batch: &Batch<'_>,
        of: &Comparison<'_>,
    ) -> Result<Vec<Value>> {
        batch
            .arms
            .iter()
            .map(|arm| self.agent(of.arm(arm)?, job, &of.hosts))
            .collect()
    }

    fn agent(&self, arm: &Arm, job: &Path, hosts: &Hosts) -> Result<Value> {
        let settings = job.with_extension(format!("{}.toml", arm.name()));
        fs::write(&settings, hosts.settings_of(arm).to_toml()?)?;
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

/// Makes the job's folder, and the file beside it that describes the job.
pub(super) fn write(
    job: &Path,
    flags: &Flags,
    agents: &[Value],
    tasks: &[&str],
    folders: &Folders<'_>,
) -> Result<()> {
    fs::create_dir(job).with_context(|| job.display().to_string())?;
    let tasks = tasks
        .iter()
        .map(|task| Ok(json!({"path": text(&folders[task])?})));
    let options = flags.harbor.options.iter().cloned();
    let options: Map<_, _> = options.map(|Setting(key, value)| (key, value)).collect();
    let environment = flags.harbor.environment.as_deref().unwrap_or_default();
    let kind = if environment.contains(':') {
        "import_path"
    } else {
        "type"
    };
    let graded = json!({"should_grade": true, "has_valid_reward": true});
    let error_policy = Map::from_iter(GUESSED_ERRORS.map(|name| (name.into(), graded.clone())));
    let config = json!({
        "job_name": job.file_name().and_then(|name| name.to_str()),
        "jobs_dir": text(&job.with_file_name(""))?,
        "n_concurrent_trials": flags.jobs,
        "quiet": true,
        "override_error_policy": error_policy,
        "environment": {kind: environment, "kwargs": options},
        "verifier": {"override_timeout_sec": flags.test_timeout},
        "agents": agents,
        "tasks": tasks.collect::<Result<Vec<_>>>()?,
    });
    Ok(fs::write(
        job.with_extension("json"),
        format!("{config:#}\n"),
    )?)
}

fn text(path: &Path) -> Result<&str> {
    let text = path.to_str();
    text.with_context(|| format!("the path {} is not UTF-8", path.display()))
}
