//! `bash`.

mod capture;
mod session;

use std::{fmt, io::ErrorKind, time::Duration};

use capture::{Capture, Unshown};
use session::{Ending, Session};
use tokio::sync::Mutex;

use super::{Guard, LocalWorkspace, MAX_OUTPUT, Output, Tool, Workspace};
use crate::{
    Provider, ToolDefinition,
    minimal::{self, arguments::Arguments},
};

const DESCRIPTION: &str = "Run a command in a persistent bash shell. The working directory, \
variables and functions carry over between calls. stdin is empty, so use flags that avoid prompts. \
Long output is clipped in the middle. Start servers and other long-lived commands in the background.";

const NO_BASH: &str = if cfg!(windows) {
    "There is no Git Bash, so no command can run."
} else {
    "There is no bash on PATH, so no command can run."
};

const FRESH_SHELL: &str = "The next call gets a fresh shell in the workspace's root.";

/// The `bash` tool: one long-lived shell, whose state persists between calls.
///
/// It is not confined to the workspace. Calls take turns. Cancelling a call or dropping the tool
/// ends the shell and what it started. With a [`LocalWorkspace`] on Linux, a timeout spares the
/// background jobs of earlier calls.
///
/// A call takes `command`, and optionally `timeout` in seconds. bash reads no profile. It is found on
/// `PATH`, and on Windows it is Git Bash. The providers' key variables, `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` and
/// `ANTHROPIC_AUTH_TOKEN` are left out of its environment.
///
/// # Input, output and state
///
/// - stdin is empty, and there is no terminal.
/// - stdout and stderr stay in order, and one final newline is trimmed. Long output keeps its head
///   and tail, within 16,000 characters. A failure is an error output that ends in `[exit code: N]`.
/// - What a background job prints shows in the next call.
/// - `exec >file`, `set -e`, `set -u` and `pipefail` last for their own call only. Other options
///   persist, and so do descriptors 3 to 9. Higher descriptors are the shell's own.
///
/// # When the shell ends
///
/// The output says so, and the next call gets a fresh shell.
///
/// | Cause | What ends with it |
/// |---|---|
/// | A timeout, which returns the output so far. A command that disables the shell, such as `set -n`, runs into one. | What that call started. Earlier jobs, such as a dev server, run on, and their output still shows. |
/// | Whatever ends a bash script: `exit`, a failure after `set -e`, `${unset:?}`, some syntax errors | All that this shell started |
/// | Cancelling a call | All that this shell started |
/// | Dropping the tool | Everything, spared jobs too |
///
/// - To spare jobs, calls are told apart by the soft limit on file locks (`ulimit -x`), which
///   processes inherit and Linux does not enforce. On other systems, or if the call changes that
///   limit, a timeout ends all that the shell started.
/// - The process group is killed at once. On Linux a blocking thread then kills what left the group,
///   found by its parent, its session or a `DSH_SHELL_*` variable. The runtime's shutdown waits for
///   that thread, and `process::exit` does not.
/// - That search takes no longer with many shells, unless your process adopts orphans, as PID 1
///   does, or `/proc` hides the lists of children.
/// - If your own process is killed, nothing is cleaned up, so drop the tool on Ctrl-C.
pub struct Shell<W = LocalWorkspace> {
    workspace: W,
    guard: Guard,
    hidden: Vec<String>,
    slot: Mutex<Slot>,
}

#[derive(Default)]
struct Slot {
    session: Option<Session>,
    /// Still set when a call begins only if the last one was cancelled.
    is_busy: bool,
    /// Shells that timed out, kept for the jobs that outlived them.
    spared: Vec<Session>,
    unshown: Unshown,
}

impl Slot {
    async fn release_finished_jobs(&mut self) {
        // In place, so that a cancelled call drops none that still run.
        for index in (0..self.spared.len()).rev() {
            if !self.spared[index].has_jobs().await {
                self.spared.swap_remove(index);
            }
        }
    }
}

impl<W: Workspace> Shell<W> {
    /// A shell in `workspace`, with the strict guard. bash starts at the first call.
    ///
    /// Where there is no bash, this logs a warning. [`Workspace::has_program`] tells you beforehand.
    pub fn new(workspace: W) -> Self {
        if !workspace.has_program("bash") {
            tracing::warn!("{NO_BASH}");
        }
        let keys = Provider::all().flat_map(|provider| provider.facts().key_variables());
        Self {
            workspace,
            guard: Guard::strict(),
            hidden: keys.map(String::from).collect(),
            slot: Mutex::default(),
        }
    }

    /// Replaces the guard.
    pub fn with_guard(mut self, guard: Guard) -> Self {
        self.guard = guard;
        self
    }

    /// Leaves one more variable out of the shell's environment, besides the provider keys.
    pub fn with_hidden_variable(mut self, name: impl Into<String>) -> Self {
        self.hidden.push(name.into());
        self
    }

    async fn run(&self, arguments: &str) -> Result<Output, String> {
        let mut arguments = Arguments::parse(arguments)?;
        let command = arguments.text("command")?;
        let seconds = arguments.decoded::<f64>("timeout", "a number of seconds")?;
        let requested = seconds.filter(|&seconds| seconds > 0.0);
        let requested =
            requested.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        self.guard
            .check(&command)
            .map_err(|blocked| blocked.to_string())?;
        let timeout = self.guard.timeout(requested);

        let mut slot = self.slot.lock().await;
        // The call owns the session while it runs, so cancelling the call ends the shell.
        let mut session = slot.session.take();
        let was_lost = session.take_if(Session::has_ended).is_some() || slot.is_busy;
        if was_lost {
            // What the lost shell printed is not this command's output.
            slot.unshown.take();
        }
        let session = match session {
            Some(session) => session,
            None => {
                slot.release_finished_jobs().await;
                self.start(slot.unshown.clone()).await?
            }
        };
        slot.is_busy = true;
        let (capture, ending) = session.run(&command, timeout).await;
        slot.is_busy = false;
        let (note, is_error) = match ending {
            Ending::Finished(session, code) => {
                slot.session = Some(session);
                (
                    (code != 0).then(|| format!("[exit code: {code}]")),
                    code != 0,
                )
            }
            Ending::Exited(code) => {
                let status = code
                    .map(|code| format!("\n[exit code: {code}]"))
                    .unwrap_or_default();
                (
                    Some(format!("[The shell exited. {FRESH_SHELL}]{status}")),
                    code != Some(0),
                )
            }
            Ending::TimedOut(limit, spared) => {
                slot.spared.extend(spared);
                let advice = if slot.spared.is_empty() {
                    "Run long commands in the background."
                } else {
                    "Background jobs of earlier calls still run. Run long commands in the background."
                };
                (
                    Some(format!(
                        "[The command timed out after {limit:?} and was ended. {FRESH_SHELL} {advice}]"
                    )),
                    true,
                )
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

    async fn start(&self, unshown: Unshown) -> Result<Session, String> {
        match self
            .workspace
            .spawn("bash", &["--noprofile", "--norc"], &self.hidden)
            .await
        {
            Ok(process) => Ok(Session::new(process, unshown)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(format!("{NO_BASH} Ask the user to install it."))
            }
            Err(error) => Err(format!("bash could not start: {error}. Tell the user.")),
        }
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

impl<W: Workspace> Tool for Shell<W> {
    fn definition(&self) -> ToolDefinition {
        let parameters = serde_json::json!({
            "properties": {
                "command": {"description": "The command to run.", "type": "string"},
                "timeout": {"description": "Seconds to wait before ending it.", "type": "number"},
            },
            "required": ["command"],
            "type": "object",
        });
        ToolDefinition::new(minimal::SHELL, DESCRIPTION, parameters)
    }

    async fn call(&self, arguments: &str) -> Output {
        self.run(arguments).await.unwrap_or_else(Output::error)
    }
}

impl<W: fmt::Debug> fmt::Debug for Shell<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shell")
            .field("workspace", &self.workspace)
            .field("guard", &self.guard)
            .finish_non_exhaustive()
    }
}
