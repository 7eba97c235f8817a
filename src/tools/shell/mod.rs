//! The `bash` tool, with a persistent shell for each chat.
//!
//! `pool` holds a `chat_shell` for each chat, which runs commands in a `session`: one bash process,
//! with a filtered `environment` and its output bounded by `capture`. `history` and `effect` work
//! out which shell state a call expects.

mod capture;
mod chat_shell;
mod effect;
mod environment;
mod history;
mod pool;
mod session;

use std::{fmt, io::ErrorKind, time::Duration};

use environment::Environment;
use pool::Pool;

use super::{Guard, LocalWorkspace, Output, Process, Tool, Workspace, scope::CallScope};
use crate::{
    ToolDefinition,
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

const DEFAULT_MAX_SHELLS: usize = 100;

/// The `bash` tool: a long-lived shell for each chat, whose state persists between calls.
///
/// It is no sandbox: a command can do all that your program's user can. Calls from outside an agent's
/// task name no chat, so they take turns in one more shell.
///
/// A call takes `command`, and optionally `timeout` in seconds. bash reads no profile. It is found on
/// `PATH`, and on Windows it is Git Bash.
///
/// # Environment
///
/// Of your program's variables, a shell gets only those that ordinary tools need: paths, the user's
/// name, the locale, toolchains' homes, certificates, and a proxy whose address
/// has no login. Name any more with [`with_passed_variable`](Self::with_passed_variable).
///
/// # A call runs in the state that it was written for
///
/// A chat saves its shell's folder. When that shell is gone, as after a restart, a new one starts there.
/// If the old one may have held more, such as variables, functions or jobs, the call and the rest of its
/// reply do not run, and the model is told why. The same holds behind a call that would have changed the
/// shell, and that timed out, was declined or failed to `cd`. In a loop of your own, give each reply's calls to
/// [`Toolbox::run`](super::Toolbox::run) together.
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
/// | Dropping the tool, or making room for [another chat's shell](Self::with_max_shells) | Everything, spared jobs too |
/// | The end of your program, even by SIGKILL | Everything. On Unix a small `sh` beside each shell sees to that, and on Windows a job object. |
///
/// - To spare jobs, calls are told apart by the soft limit on file locks (`ulimit -x`), which
///   processes inherit and Linux does not enforce. On other systems, or if the call changes that
///   limit, a timeout ends all that the shell started.
/// - The process group is killed at once. On Linux a blocking thread then kills what left the group,
///   found by its parent, its session or a `DSH_SHELL_*` variable.
/// - That search takes no longer with many shells, unless your process adopts orphans, as PID 1
///   does, or `/proc` hides the lists of children.
pub struct Shell<W = LocalWorkspace> {
    workspace: W,
    guard: Guard,
    environment: Environment,
    pool: Pool,
}

impl<W: Workspace> Shell<W> {
    /// A shell in `workspace`, with the strict guard. bash starts at the first call.
    ///
    /// Where there is no bash, this logs a warning. [`Workspace::has_program`] tells you beforehand.
    pub fn new(workspace: W) -> Self {
        if !workspace.has_program("bash") {
            tracing::warn!("{NO_BASH}");
        }
        Self {
            workspace,
            guard: Guard::strict(),
            environment: Environment::default(),
            pool: Pool::new(DEFAULT_MAX_SHELLS),
        }
    }

    /// Replaces the guard.
    pub fn with_guard(mut self, guard: Guard) -> Self {
        self.guard = guard;
        self
    }

    /// Passes one more of your program's variables on to the shell, where the model can read it.
    pub fn with_passed_variable(mut self, name: impl Into<String>) -> Self {
        self.environment.passed.push(name.into());
        self
    }

    /// Leaves out a variable that the shell would get.
    pub fn with_hidden_variable(mut self, name: impl Into<String>) -> Self {
        self.environment.hidden.push(name.into());
        self
    }

    /// The most chats that keep a shell, which is 100 by default and at least 1. The shell that has been
    /// idle longest makes room for a new one. While all are busy, a call waits.
    pub fn with_max_shells(mut self, limit: usize) -> Self {
        self.pool = Pool::new(limit);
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

        let scope = CallScope::current();
        let scope = scope.as_deref();
        let chat = scope.and_then(|scope| scope.chat.as_deref());
        let lease = self.pool.lease(chat).await;
        let spawn = self.spawn();
        Ok(lease
            .shell
            .run(scope, &self.guard, &command, timeout, spawn)
            .await)
    }

    async fn spawn(&self) -> Result<Process, String> {
        let (options, hidden) = (["--noprofile", "--norc"], self.environment.names_to_hide());
        match self.workspace.spawn("bash", &options, &hidden).await {
            Ok(process) => Ok(process),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(format!("{NO_BASH} Ask the user to install it."))
            }
            Err(error) => Err(format!("bash could not start: {error}. Tell the user.")),
        }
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
