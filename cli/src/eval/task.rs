//! A task's folder.

use std::{
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{
    Flags,
    tree::{Hashes, check_self_contained, hash_tree},
};
use crate::{
    input,
    results::{digest, folder::PLAN},
};

pub(super) const INSTRUCTION: &str = "instruction.md";
pub(super) const APP: &str = "environment/app";
pub(super) const TEST: &str = "tests/test.sh";
pub(super) const SOLUTION: &str = "solution/solve.sh";
pub(super) const LIMITS: &str = "task.toml";
/// Linux takes 128 KiB in one argument.
const MAX_INSTRUCTION: usize = 120 << 10;

#[derive(Default)]
pub(super) struct Task {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    pub(super) instruction: String,
    pub(super) test: String,
    pub(super) agent_timeout: Duration,
    pub(super) test_timeout: Duration,
    pub(super) hashes: Hashes,
    /// Harbor runs it as it is, and reads its text, test and limits itself.
    pub(super) is_harbors: bool,
}

/// What is read of Harbor's `task.toml`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    agent: Limit,
    verifier: Limit,
}

#[derive(Default, Deserialize)]
struct Limit {
    timeout_sec: Option<f64>,
}

impl Limit {
    fn or(&self, flag: Option<NonZeroU32>, default: f64) -> Result<Duration> {
        let seconds = flag.map(|flag| flag.get().into()).or(self.timeout_sec);
        Duration::try_from_secs_f64(seconds.unwrap_or(default)).context("task.toml: `timeout_sec`")
    }
}

impl Task {
    /// Every broken task is named at once.
    pub(super) fn load_all(flags: &Flags) -> Result<Vec<Self>> {
        let (mut tasks, mut faults) = (Vec::new(), Vec::new());
        for folder in folders(&flags.tasks, flags.out.as_deref())? {
            match Self::load(&folder, flags) {
                Ok(task) => tasks.push(task),
                Err(fault) => faults.push(format!("{}: {fault:#}", folder.display())),
            }
        }
        ensure!(
            faults.is_empty(),
            "nothing was run, as a task can't be used:\n  {}",
            faults.join("\n  ")
        );
        Ok(tasks)
    }

    fn load(folder: &Path, flags: &Flags) -> Result<Self> {
        let is_for_harbor = flags.harbor.environment.is_some();
        if needs_container(folder) {
            ensure!(
                is_for_harbor,
                "it is a Harbor task, which needs its container; pass --harbor"
            );
            return Self::load_harbors(folder);
        }
        let has = |part| {
            if part == APP {
                folder.join(part).is_dir()
            } else {
                folder.join(part).is_file()
            }
        };
        let lacking: Vec<_> = [INSTRUCTION, APP, TEST]
            .into_iter()
            .filter(|part| !has(*part))
            .collect();
        ensure!(lacking.is_empty(), "it lacks {}", lacking.join(" and "));

        let instruction = text(&folder.join(INSTRUCTION))?.trim().to_owned();
        ensure!(!instruction.is_empty(), "{INSTRUCTION} is empty");
        ensure!(
            !instruction.contains('\0'),
            "{INSTRUCTION} holds a NUL, which is not text"
        );
        ensure!(
            instruction.len() <= MAX_INSTRUCTION,
            "{INSTRUCTION} is over the limit of 120 KiB"
        );
        let test = text(&folder.join(TEST))?;
        ensure!(!test.trim().is_empty(), "{TEST} is empty");
        let limits: Limits = match folder.join(LIMITS) {
            file if file.exists() => toml::from_str(&text(&file)?).context("task.toml")?,
            _ => Limits::default(),
        };
        if !is_for_harbor {
            check_self_contained(&folder.join(APP)).context(APP)?;
        }
        // A Dockerfile beside the files is part of the task only there.
        let start = if is_for_harbor { "environment" } else { APP };
        let (files, tests) = (
            hash_tree(&folder.join(start))?,
            hash_tree(&folder.join("tests"))?,
        );
        Ok(Self {
            name: name_of(folder)?,
            folder: folder.canonicalize()?,
            agent_timeout: limits.agent.or(flags.agent_timeout, 1800.0)?,
            test_timeout: limits.verifier.or(flags.test_timeout, 600.0)?,
            hashes: Hashes {
                bytes: digest::of([&files.bytes, &tests.bytes, &instruction]),
                content: digest::of([&files.content, &tests.content, &instruction]),
            },
            instruction,
            test,
            is_harbors: false,
        })
    }

    pub(super) fn has_solution(&self) -> bool {
        self.folder.join(SOLUTION).is_file()
    }

    fn load_harbors(folder: &Path) -> Result<Self> {
        ensure!(
            folder.join(LIMITS).is_file(),
            "it lacks {LIMITS}, which a Harbor task needs"
        );
        let config: toml::Table = text(&folder.join(LIMITS))?.parse().context(LIMITS)?;
        ensure!(
            !config.contains_key("steps"),
            "a task with several steps can't be compared"
        );
        ensure!(folder.join(INSTRUCTION).is_file(), "it lacks {INSTRUCTION}");
        Ok(Self {
            name: name_of(folder)?,
            folder: folder.canonicalize()?,
            hashes: hash_tree(&folder.canonicalize()?)?,
            is_harbors: true,
            ..Self::default()
        })
    }
}

/// The task folders in `path` by name, or itself if it is one.
fn folders(path: &Path, out: Option<&Path>) -> Result<Vec<PathBuf>> {
    if [INSTRUCTION, APP, TEST]
        .iter()
        .any(|part| path.join(part).exists())
    {
        return Ok(vec![path.into()]);
    }
    let out = out.and_then(|out| out.canonicalize().ok());
    let is_results =
        |folder: &Path| folder.join(PLAN).exists() || folder.canonicalize().ok() == out;
    let mut folders = Vec::new();
    for entry in fs::read_dir(path).with_context(|| path.display().to_string())? {
        let entry = entry?;
        if entry.path().is_dir()
            && !entry.file_name().as_encoded_bytes().starts_with(b".")
            && !is_results(&entry.path())
        {
            folders.push(entry.path());
        }
    }
    let shown = path.display();
    ensure!(
        !folders.is_empty(),
        "{shown} holds no task: a folder with {INSTRUCTION}, {APP}/ and {TEST}"
    );
    folders.sort();
    Ok(folders)
}

fn name_of(folder: &Path) -> Result<String> {
    let whole = folder.canonicalize()?;
    let name = folder
        .file_name()
        .or(whole.file_name())
        .and_then(|name| name.to_str());
    Ok(name.context("its name is not UTF-8")?.into())
}

/// Its files are built into an image, or its test gives a reward by a file and not by its status.
fn needs_container(folder: &Path) -> bool {
    let mentions = |file, words| text(&folder.join(file)).is_ok_and(|text| text.contains(words));
    let definitions = ["environment/Dockerfile", "environment/docker-compose.yaml"];
    let has_image = definitions.iter().any(|file| folder.join(file).exists())
        || mentions("task.toml", "docker_image");
    (has_image && !folder.join(APP).exists()) || mentions(TEST, "/logs/verifier")
}

pub(super) fn text(file: &Path) -> Result<String> {
    let text = String::from_utf8(input::read_file(file)?);
    let text = text.with_context(|| format!("{} is not UTF-8", file.display()))?;
    Ok(text.replace("\r\n", "\n"))
}
