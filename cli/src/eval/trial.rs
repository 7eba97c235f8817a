//! One attempt: the agent in a copy of a task's files, and then the test.

use std::{
    io::{Seek, Write},
    path::Path,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use anyhow::Result;
use dsh_mimic::ProcessTree;

use super::{
    Arm, Flags, Task, changes,
    process::{start, test, wait},
    scratch::{ScratchCopy, off_thread},
    surroundings::Surroundings,
    task::APP,
};
use crate::{
    launch::{Agent, Session},
    proxy::Allowance,
    results::{
        AgentsRun, Outcome, Traffic, Trial, VERSION,
        folder::{self, AGENTS_LOG, CHANGES, JOURNAL},
    },
    settings::Settings,
};

const PLACEHOLDER: &str = "{instruction}";

/// An agent on this machine.
pub(super) struct Local {
    pub(super) agent: Agent,
    surroundings: Surroundings,
}

enum TrialEnding {
    Exit(ExitStatus),
    Timeout,
    Budget,
}

impl Local {
    pub(super) fn find(flags: &Flags) -> Result<Self> {
        let mut agent = Agent::find(&flags.command, &flags.agent)?;
        let surroundings = Surroundings::find(flags)?;
        agent.home = surroundings.seed();
        Ok(Self {
            agent,
            surroundings,
        })
    }

    /// Leaves its journal, logs and result in `attempt`. Dropping it ends its processes.
    pub(super) async fn run(
        &self,
        (task, arm, number): (&Task, &Arm, u32),
        mut settings: Settings,
        allowance: Allowance,
        attempt: &Path,
    ) -> Result<(Trial, Traffic)> {
        let mut agent = self.agent.clone();
        let app = ScratchCopy::of(&task.folder.join(APP), "app").await?;
        let home = self.surroundings.fresh_home().await?;
        agent.home = home.as_home();

        let journal = attempt.join(JOURNAL);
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
            (&app.path, &home),
            input,
            &attempt.join(AGENTS_LOG),
        )?;
        let started = Instant::now();
        let ending = supervise(&mut agents, task.agent_timeout, &allowance).await?;
        let run = AgentsRun {
            time: started.elapsed(),
            timed_out: matches!(ending, TrialEnding::Timeout),
        };
        let summary = session.finish().await;

        let (before, after, diff) = (
            task.folder.join(APP),
            app.path.clone(),
            attempt.join(CHANGES),
        );
        off_thread(move || changes::write(&before, &after, &diff)).await?;
        let traffic = off_thread(move || Traffic::read(&journal)).await?;
        let fault = if matches!(ending, TrialEnding::Budget) {
            Some((Outcome::OverBudget, "the budget was spent".into()))
        } else if !summary.is_journal_whole || summary.requests_sent() != traffic.requests {
            Some(Traffic::lost_line())
        } else {
            traffic.fault(arm.should_bootstrap(), run)
        };
        let (outcome, found) = match fault {
            Some((outcome, why)) => (outcome, Some(why)),
            None => test(task, (&app.path, &home), &attempt.join("test.log")).await?,
        };
        drop(agents);
        home.remove().await?;
        app.remove().await?;

        let details: Vec<String> = found.into_iter().chain(ending.remark()).collect();
        let trial = Trial {
            task: task.name.clone(),
            arm: arm.name().into(),
            number,
            outcome,
            detail: (!details.is_empty()).then(|| details.join("; ")),
            seconds: run.time.as_secs_f64(),
            tokens: traffic.tokens,
            served_by: traffic.served_by.clone(),
            version: Some(VERSION.into()),
            folder: attempt.into(),
        };
        off_thread(move || folder::finish_attempt(&trial).map(|()| (trial, traffic))).await
    }
}

impl TrialEnding {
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

async fn supervise(
    agents: &mut ProcessTree,
    limit: Duration,
    allowance: &Allowance,
) -> Result<TrialEnding> {
    tokio::select! {
        biased;
        () = allowance.runs_out() => {}
        status = wait(agents, limit) => return Ok(status?.map_or(TrialEnding::Timeout, TrialEnding::Exit)),
    }
    agents.end();
    agents.wait().await?;
    Ok(TrialEnding::Budget)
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
