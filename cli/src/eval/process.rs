//! The programs of a trial: the agent, the test and the solution.

use std::{
    fs,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use dsh_mimic::ProcessTree;
use tokio::process::Command;

use super::{Task, scratch::ScratchCopy, surroundings::TrialHome};
use crate::results::{Outcome, folder::create_private};

/// The folder that a program starts in, and its home.
type Place<'a> = (&'a Path, &'a TrialHome<'a>);

/// A script of a task, running. What it leaves behind, such as a server, lives until `finish`.
pub(super) struct Script {
    pub(super) processes: ProcessTree,
    /// So that a script which writes beside itself leaves the task as it was.
    folder: ScratchCopy,
}

impl Script {
    /// `file` has the text `text`, in a folder of the task.
    pub(super) async fn start(
        task: &Task,
        [folder, file]: [&'static str; 2],
        text: &str,
        place: Place<'_>,
        log: &Path,
    ) -> Result<Self> {
        let folder = ScratchCopy::of(&task.folder.join(folder), folder).await?;
        let script = folder.path.join(file);
        // It may be a link to the user's own file.
        fs::remove_file(&script)?;
        fs::write(&script, text)?;
        let mut bash = Command::new("bash");
        bash.arg(script);
        let processes = start(bash, place, Stdio::null(), log)?;
        Ok(Self { processes, folder })
    }

    pub(super) async fn finish(self) -> Result<()> {
        drop(self.processes);
        self.folder.remove().await
    }
}

pub(super) async fn test(
    task: &Task,
    place: Place<'_>,
    log: &Path,
) -> Result<(Outcome, Option<String>)> {
    let (app, _) = place;
    if !app.is_dir() {
        return Ok((Outcome::Fail, Some("the agent removed its folder".into())));
    }
    let mut test = Script::start(task, ["tests", "test.sh"], &task.test, place, log).await?;
    let status = wait(&mut test.processes, task.test_timeout).await?;
    test.finish().await?;
    Ok(match status {
        Some(status) if status.success() => (Outcome::Pass, None),
        Some(_) => (Outcome::Fail, None),
        None => (Outcome::Fail, Some("the test timed out".into())),
    })
}

pub(super) fn start(
    mut command: Command,
    (folder, home): Place<'_>,
    input: Stdio,
    log: &Path,
) -> Result<ProcessTree> {
    let log = create_private(log).with_context(|| log.display().to_string())?;
    home.give_to(&mut command)?;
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
pub(super) async fn wait(
    processes: &mut ProcessTree,
    limit: Duration,
) -> Result<Option<ExitStatus>> {
    if let Ok(status) = tokio::time::timeout(limit, processes.wait()).await {
        return Ok(Some(status?));
    }
    processes.end();
    processes.wait().await?;
    Ok(None)
}

/// The end of a program's output, for an error's message.
pub(super) fn last_lines(log: &Path) -> Result<String> {
    const LINES: usize = 15;
    let output = fs::read(log)?;
    let output = String::from_utf8_lossy(&output);
    let lines: Vec<_> = output.trim_end().lines().collect();
    Ok(lines[lines.len().saturating_sub(LINES)..].join("\n"))
}
