//! One attempt: the agent in a copy of a task's files, and then the test.

use std::{
    env,
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use dsh_mimic::ProcessTree;

use super::{
    Arm, Flags, Task, changes,
    process::{start, test, wait},
    scratch::{ScratchCopy, off_thread},
    task::APP,
    tree::check_self_contained,
};
use crate::{
    launch::{Agent, Home, Session},
    proxy::Allowance,
    results::{
        AgentsRun, Outcome, Traffic, Trial, VERSION,
        folder::{self, AGENTS_LOG, CHANGES, JOURNAL},
    },
};

const PLACEHOLDER: &str = "{instruction}";

/// An agent on this machine. Each trial gets a copy of the home folder that it is given, if any.
pub(super) struct Local(pub(super) Agent);

enum Ending {
    Exit(ExitStatus),
    Timeout,
    Budget,
}

impl Local {
    pub(super) fn find(flags: &Flags, out: &Path) -> Result<Self> {
        let mut agent = Agent::find(&flags.command, &flags.agent)?;
        if let Some(home) = &flags.home {
            let checked = check_home(home, [&flags.tasks, out, &env::temp_dir()]);
            agent.home =
                Home::Given(checked.with_context(|| format!("--home {}", home.display()))?);
        }
        Ok(Self(agent))
    }

    /// Leaves its journal, logs and result in `attempt`. Dropping it ends its processes.
    pub(super) async fn run(
        &self,
        (task, arm, number): (&Task, &Arm, u32),
        allowance: Allowance,
        attempt: &Path,
    ) -> Result<(Trial, Traffic)> {
        let mut agent = self.0.clone();
        let app = ScratchCopy::of(&task.folder.join(APP), "app").await?;
        let mut home = None;
        if let Home::Given(path) = &mut agent.home {
            *path = home
                .insert(ScratchCopy::of(path, "home").await?)
                .path
                .clone();
        }

        let (mut settings, journal) = (arm.settings.clone(), attempt.join(JOURNAL));
        settings.chosen.journal = Some(journal.clone());
        let session = Session::start(
            &settings,
            arm.model.clone(),
            None,
            Some(allowance.clone()),
            true,
        )
        .await?;
        let input = instruct(&mut agent, &task.instruction)?;
        // What it leaves running, such as a server, lives until the test has ended.
        let mut agents = start(
            session.command(&agent)?,
            &app.path,
            input,
            &attempt.join(AGENTS_LOG),
        )?;
        let started = Instant::now();
        let ending = supervise(&mut agents, task.agent_timeout, &allowance).await?;
        let run = AgentsRun {
            time: started.elapsed(),
            timed_out: matches!(ending, Ending::Timeout),
        };
        let summary = session.finish().await;

        let (before, after, diff) = (
            task.folder.join(APP),
            app.path.clone(),
            attempt.join(CHANGES),
        );
        off_thread(move || changes::write(&before, &after, &diff)).await?;
        let traffic = off_thread(move || Traffic::read(&journal)).await?;
        let fault = if matches!(ending, Ending::Budget) {
            Some((Outcome::OverBudget, "the budget was spent".into()))
        } else if !summary.is_journal_whole || summary.requests_sent() != traffic.requests {
            Some(Traffic::lost_line())
        } else {
            traffic.fault(arm.should_bootstrap(), run)
        };
        let (outcome, found) = match fault {
            Some((outcome, why)) => (outcome, Some(why)),
            None => test(task, &app.path, &attempt.join("test.log")).await?,
        };
        drop(agents);
        for copy in home.into_iter().chain([app]) {
            copy.remove().await?;
        }

        let details: Vec<String> = found.into_iter().chain(ending.remark()).collect();
        let trial = Trial {
            task: task.name.clone(),
            arm: arm.name().into(),
            number,
            outcome,
            detail: (!details.is_empty()).then(|| details.join("; ")),
            seconds: run.time.as_secs_f64(),
            tokens: traffic.tokens,
            version: Some(VERSION.into()),
            folder: attempt.into(),
        };
        off_thread(move || folder::finish_attempt(&trial).map(|()| (trial, traffic))).await
    }
}

impl Ending {
    fn remark(&self) -> Option<String> {
        match self {
            Self::Timeout => Some("the agent timed out".into()),
            Self::Exit(status) if !status.success() => {
                Some(format!("the agent ended with {status}"))
            }
            Self::Exit(_) | Self::Budget => None,
        }
    }
}

/// Gives its whole path. A copy of it must hold no tests, no results and no other trial.
fn check_home(home: &Path, others: [&Path; 3]) -> Result<PathBuf> {
    let home = home
        .canonicalize()
        .context("it must be a folder, which may be empty")?;
    for other in others {
        let whole = other
            .canonicalize()
            .or_else(|_| std::path::absolute(other))?;
        ensure!(
            !whole.starts_with(&home),
            "it holds {}, which no trial may be given",
            other.display()
        );
    }
    check_self_contained(&home)?;
    Ok(home)
}

async fn supervise(
    agents: &mut ProcessTree,
    limit: Duration,
    allowance: &Allowance,
) -> Result<Ending> {
    tokio::select! {
        biased;
        () = allowance.runs_out() => {}
        status = wait(agents, limit) => return Ok(status?.map_or(Ending::Timeout, Ending::Exit)),
    }
    agents.end();
    agents.wait().await?;
    Ok(Ending::Budget)
}

/// Puts the instruction in the agent's arguments, or else on the stdin that it gives.
fn instruct(agent: &mut Agent, instruction: &str) -> Result<Stdio> {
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
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(instruction.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}
