//! One attempt: the agent in a copy of a task's files, and then the test.

use std::{
    fs::{self, File},
    path::Path,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use dsh_mimic::__cli::ProcessTree;
use tokio::process::Command;

use super::{
    Arm, Task,
    task::{APP, copy_tree},
};
use crate::{
    launch::{Agent, Session},
    results::{Outcome, Traffic, Trial, folder::JOURNAL},
};

pub(super) const PLACEHOLDER: &str = "{instruction}";

/// Leaves its journal and logs in `attempt`. Dropping it ends its processes.
pub(super) async fn run(
    task: &Task,
    arm: &Arm,
    number: u32,
    agent: &Agent,
    attempt: &Path,
) -> Result<(Trial, Traffic)> {
    // Far from the results and the task, so that no parent folder shows the agent its tests.
    let scratch = tempfile::Builder::new().prefix("trial-").tempdir()?;
    let app = scratch.path().canonicalize()?.join("app");
    let (from, to) = (task.folder.join(APP), app.clone());
    tokio::task::spawn_blocking(move || copy_tree(&from, &to))
        .await?
        .context("can't copy the task's files")?;

    let mut settings = arm.settings.clone();
    settings.chosen.journal = Some(attempt.join(JOURNAL));
    let session = Session::start(&settings, arm.model.clone(), None).await?;
    let (agent, input) = instructed(agent, &task.instruction, scratch.path())?;
    let started = Instant::now();
    // What it leaves running, such as a server, lives until the test has ended.
    let mut agents = start(
        session.command(&agent)?,
        &app,
        input,
        &attempt.join("agent.log"),
    )?;
    let status = wait(&mut agents, task.agent_timeout).await?;
    let seconds = started.elapsed().as_secs_f64();
    session.finish().await;

    let traffic = Traffic::read(&attempt.join(JOURNAL))?;
    let of_agent = match status {
        None => Some("the agent timed out".into()),
        Some(status) if !status.success() => Some(format!("the agent ended with {status}")),
        Some(_) => None,
    };
    let (outcome, found) = match traffic.fault(arm.should_bootstrap()) {
        Some((outcome, why)) => (outcome, Some(why)),
        None => test(task, &app, &attempt.join("test.log")).await?,
    };
    let details: Vec<String> = found.into_iter().chain(of_agent).collect();
    let trial = Trial {
        task: task.name.clone(),
        arm: arm.name().into(),
        number,
        outcome,
        detail: (!details.is_empty()).then(|| details.join("; ")),
        seconds,
        tokens: traffic.tokens,
    };
    Ok((trial, traffic))
}

/// The agent with the instruction in its arguments, or else on its stdin.
fn instructed(agent: &Agent, instruction: &str, scratch: &Path) -> Result<(Agent, Stdio)> {
    let mut agent = agent.clone();
    let mut has_placeholder = false;
    for argument in &mut agent.arguments {
        if let Some(template) = argument.to_str().filter(|it| it.contains(PLACEHOLDER)) {
            // After a space, a list or front matter is no option to the agent, and `@name` no file.
            let needs_space =
                template.starts_with(PLACEHOLDER) && instruction.starts_with(['-', '@']);
            let space = if needs_space { " " } else { "" };
            *argument = format!("{space}{}", template.replace(PLACEHOLDER, instruction)).into();
            has_placeholder = true;
        }
    }
    if has_placeholder {
        return Ok((agent, Stdio::null()));
    }
    let file = scratch.join("instruction");
    fs::write(&file, instruction)?;
    Ok((agent, File::open(file)?.into()))
}

async fn test(task: &Task, app: &Path, log: &Path) -> Result<(Outcome, Option<String>)> {
    if !app.is_dir() {
        return Ok((Outcome::Fail, Some("the agent removed its folder".into())));
    }
    // A copy, so that a test which writes beside itself leaves the task as it was.
    let tests = tempfile::Builder::new().prefix("tests-").tempdir()?;
    copy_tree(&task.folder.join("tests"), tests.path())?;
    let script = tests.path().join("test.sh");
    fs::remove_file(&script)?;
    fs::write(&script, &task.test)?;
    let mut bash = Command::new("bash");
    bash.arg(script);
    let mut processes = start(bash, app, Stdio::null(), log)?;
    Ok(match wait(&mut processes, task.test_timeout).await? {
        Some(status) if status.success() => (Outcome::Pass, None),
        Some(_) => (Outcome::Fail, None),
        None => (Outcome::Fail, Some("the test timed out".into())),
    })
}

fn start(mut command: Command, folder: &Path, input: Stdio, log: &Path) -> Result<ProcessTree> {
    let log = File::create(log).with_context(|| log.display().to_string())?;
    command
        .current_dir(folder)
        .env("PWD", folder)
        .env_remove("OLDPWD");
    command.stdin(input).stdout(log.try_clone()?).stderr(log);
    let program = command.as_std().get_program().to_owned();
    ProcessTree::spawn(command, "MIMIC_TRIAL")
        .with_context(|| format!("can't start {}", program.display()))
}

/// How the command ended. At the limit it gives `None`, and ends all of its processes.
async fn wait(processes: &mut ProcessTree, limit: Duration) -> Result<Option<ExitStatus>> {
    if let Ok(status) = tokio::time::timeout(limit, processes.wait()).await {
        return Ok(Some(status?));
    }
    processes.end();
    processes.wait().await?;
    Ok(None)
}
