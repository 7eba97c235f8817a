//! One chat's shell. It runs a call in the state that the call was written for, or refuses it.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use tokio::sync::Mutex;

use super::{
    capture::{Capture, Unshown},
    effect::Effect,
    history::{self, Doubt, Expected},
    session::{CommandEnding, Session},
};
use crate::{
    conversation::shell_record::ShellRecord,
    tools::{Guard, MAX_OUTPUT, Output, Process, scope::CallScope},
};

const BROKEN_REPLY: &str = "This call was written for the shell as an earlier call would have left \
it, but that call failed or did not run.";
const LOST: &str = "The shell that this call was written for has ended, and its variables, functions, \
options and jobs are gone.";
const UNRECORDED: &str = "Earlier calls may have changed the shell's folder or variables, and that \
shell has ended.";
const REMOVED: &str = "The shell may have been changed by calls that this chat no longer shows.";
const NO_FOLDER: &str = "The shell that this call was written for has ended, and a new one can't \
enter its folder.";

/// How long a new shell may take to enter the last one's folder.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct ChatShell {
    /// How many calls have left a state that those queued behind them were not written for.
    halts: AtomicU64,
    state: Mutex<ShellState>,
}

#[derive(Default)]
struct ShellState {
    session: Option<Session>,
    record: ShellRecord,
    /// Shells that timed out, kept for the jobs that outlived them.
    spared: Vec<Session>,
    unshown: Unshown,
}

impl ChatShell {
    /// `spawn` is awaited only if a new bash is needed.
    pub(super) async fn run(
        &self,
        scope: Option<&CallScope>,
        guard: &Guard,
        command: &str,
        timeout: Option<Duration>,
        spawn: impl Future<Output = Result<Process, String>>,
    ) -> Output {
        let halts_before = self.halts.load(Ordering::Relaxed);
        let mut state = self.state.lock().await;
        let mut expected = history::expected(scope, &state.record, guard);
        if self.halts.load(Ordering::Relaxed) != halts_before {
            expected.doubt.get_or_insert(Doubt::BrokenReply);
        }
        let outcome = state.run(expected, command, timeout, spawn).await;
        state.record.halts_reply |= outcome.is_err();
        if state.record.halts_reply {
            self.halts.fetch_add(1, Ordering::Relaxed);
        }
        history::save(scope, &mut state.record);
        outcome.unwrap_or_else(Output::error)
    }
}

impl ShellState {
    /// An error says why the command did not run.
    async fn run(
        &mut self,
        Expected { record, doubt }: Expected,
        command: &str,
        timeout: Option<Duration>,
        spawn: impl Future<Output = Result<Process, String>>,
    ) -> Result<Output, String> {
        let was_lost = self.adopt(record, doubt)?;
        // The call owns the session while it runs, so cancelling the call ends the shell.
        let session = match self.session.take() {
            Some(session) => session,
            None => self.start(spawn).await?,
        };
        let effect = Effect::of(command);
        let had_more_state = self.record.has_more_state;
        self.record.process = Some(session.id().into());
        // If the call is cancelled, nothing tells where its `cd` led.
        self.record.has_more_state |= effect != Effect::None;

        let (capture, ending) = session.run(command, timeout).await;
        let (note, is_error) = match ending {
            CommandEnding::Finished(session, status) => {
                self.session = Some(session);
                self.record.has_more_state = had_more_state || effect == Effect::More;
                // bash starts the message of a failed `cd` in this way, in any language.
                self.record.halts_reply = effect != Effect::None && capture.contains(": cd: ");
                if effect != Effect::None || had_more_state {
                    self.record.folder = Some(status.folder);
                    self.record.previous_folder = status.previous_folder;
                }
                let code = status.code;
                let note = (code != 0).then(|| format!("[exit code: {code}]"));
                (note, code != 0)
            }
            CommandEnding::Exited(code) => {
                let next = self.after_ending();
                let status = code.map(|code| format!("\n[exit code: {code}]"));
                let status = status.unwrap_or_default();
                let note = format!("[The shell exited. {next}]{status}");
                (Some(note), code != Some(0))
            }
            CommandEnding::TimedOut(limit, spared) => {
                self.spared.extend(spared);
                let next = self.after_ending();
                let jobs = if self.spared.is_empty() {
                    ""
                } else {
                    " Background jobs of earlier calls still run."
                };
                let note = format!(
                    "[The command timed out after {limit:?} and was ended. {next}{jobs} \
                     Run long commands in the background.]"
                );
                (Some(note), true)
            }
        };
        let preface = was_lost.then_some("[The last shell had ended, so this ran in a fresh one.]");
        let text = compose(preface, capture, note.as_deref());
        Ok(if is_error {
            Output::error(text)
        } else {
            Output::success(text)
        })
    }

    /// Makes `record` the shell's own. True if its bash is gone, and the model has not been told.
    fn adopt(&mut self, record: ShellRecord, doubt: Option<Doubt>) -> Result<bool, String> {
        self.record = ShellRecord {
            halts_reply: false,
            ..record
        };
        if doubt == Some(Doubt::UnrecordedChange) {
            self.record.process = None;
        }
        // Another process may have served this chat since, with a shell of its own.
        let process = self.record.process.as_deref();
        let stale = (self.session).take_if(|it| Some(it.id()) != process || it.has_ended());
        let was_lost = self.session.is_none() && self.record.process.take().is_some();
        if was_lost || stale.is_some() {
            // What the lost shell printed is not this command's output.
            self.unshown.take();
        }
        let has_lost_more =
            self.session.is_none() && std::mem::take(&mut self.record.has_more_state);
        match doubt {
            Some(Doubt::UnrecordedChange) => Err(self.refusal(UNRECORDED)),
            _ if has_lost_more => Err(self.refusal(LOST)),
            Some(Doubt::BrokenReply) => Err(self.refusal(BROKEN_REPLY)),
            Some(Doubt::RemovedCall) => Err(self.refusal(REMOVED)),
            None => Ok(was_lost),
        }
    }

    /// A new bash in the record's folder.
    async fn start(
        &mut self,
        spawn: impl Future<Output = Result<Process, String>>,
    ) -> Result<Session, String> {
        self.release_finished_jobs().await;
        let session = Session::new(spawn.await?, self.unshown.clone());
        let Some(folder) = &self.record.folder else {
            return Ok(session);
        };
        let previous = self.record.previous_folder.as_deref();
        match session.enter(folder, previous, RESTORE_TIMEOUT).await {
            Some(session) => Ok(session),
            None => {
                self.record = ShellRecord::default();
                Err(self.refusal(NO_FOLDER))
            }
        }
    }

    async fn release_finished_jobs(&mut self) {
        // In place, so that a cancelled call drops none that still run.
        for index in (0..self.spared.len()).rev() {
            if !self.spared[index].has_jobs().await {
                self.spared.swap_remove(index);
            }
        }
    }

    /// Notes that bash ended in this call, and says what the next call gets.
    fn after_ending(&mut self) -> String {
        self.record.process = None;
        if self.record.has_more_state {
            self.record = ShellRecord {
                halts_reply: true,
                ..ShellRecord::default()
            };
        }
        self.next_shell()
    }

    fn next_shell(&self) -> String {
        let folder = self.record.folder.as_deref();
        let folder = folder.unwrap_or("the workspace's root");
        match self.session {
            Some(_) => format!("The shell is in {folder}."),
            None => format!("The next call gets a fresh shell in {folder}."),
        }
    }

    fn refusal(&self, reason: &str) -> String {
        let next = self.next_shell();
        format!("This call did not run. {reason} {next} Set up what it needs, and call again.")
    }
}

fn compose(preface: Option<&str>, capture: Capture, note: Option<&str>) -> String {
    let reserved: usize = [preface, note]
        .iter()
        .flatten()
        .map(|line| line.len() + 1)
        .sum();
    let output = capture.into_text(MAX_OUTPUT - reserved);
    let lines = [
        preface,
        Some(output.as_str()).filter(|output| !output.is_empty()),
        note,
    ];
    let lines: Vec<_> = lines.into_iter().flatten().collect();
    if lines.is_empty() {
        "(no output)".into()
    } else {
        lines.join("\n")
    }
}
