//! The command, run as a user runs it. Every upstream is a mock on loopback.

#[cfg(target_os = "linux")]
mod agents;
mod completions;
#[cfg(unix)]
mod eval;
mod intake;
mod offline;
mod probe;
mod report;
mod run;
mod saved;
mod serve;
#[cfg(target_os = "linux")]
mod side_work;
mod upstream;

#[allow(dead_code, unused_imports, reason = "shared with the library's tests")]
#[path = "../../../tests/it/api/mod.rs"]
mod api;
#[allow(dead_code, reason = "shared with the library's tests")]
#[path = "../../../tests/it/support.rs"]
mod support;

use std::{
    path::Path,
    process::{Output, Stdio},
};

use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

/// An empty home folder, which is the working folder too.
pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Words such as `A=b` before the first argument are variables.
    fn command(&self, line: &str) -> Command {
        self.prepare(Command::new(env!("CARGO_BIN_EXE_dsh-mimic")), line)
    }

    fn prepare(&self, mut command: Command, line: &str) -> Command {
        #[cfg(unix)]
        stop_ignoring_signals();
        command
            .env_clear()
            .env("HOME", self.path())
            .current_dir(self.path())
            .kill_on_drop(true);
        if cfg!(windows) {
            // Without the first, no socket opens.
            command.envs(
                ["SystemRoot", "PATHEXT"].map(|name| (name, std::env::var_os(name).unwrap())),
            );
            command
                .env("USERPROFILE", self.path())
                .env("APPDATA", self.path().join(".config"));
        }
        let mut words = line.split_whitespace().peekable();
        while let Some(variable) = words.next_if(|word| word.contains('=')) {
            command.envs(variable.split_once('='));
        }
        command.args(words);
        command
    }

    pub(crate) fn spawn(&self, line: &str) -> Child {
        spawn_piped(self.command(line))
    }

    /// As `nohup` or a script's `&` starts it.
    #[cfg(unix)]
    fn spawn_ignoring(&self, signals: &str, line: &str) -> Child {
        let mut shell = Command::new("/bin/sh");
        let script = format!(r#"trap '' {signals}; exec "$0" "$@""#);
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_dsh-mimic")]);
        spawn_piped(self.prepare(shell, line))
    }

    pub(crate) async fn run(&self, line: &str, stdin: impl AsRef<[u8]>) -> Ran {
        let mut child = self.spawn(line);
        // A command that refuses its input stops reading it.
        drop(child.stdin.take().unwrap().write_all(stdin.as_ref()).await);
        child.wait_with_output().await.unwrap().into()
    }
}

fn spawn_piped(mut command: Command) -> Child {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[derive(Debug, PartialEq)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn assert_fails_saying(&self, parts: &[&str]) {
        assert!(
            self.code == Some(1) && parts.iter().all(|part| self.stderr.contains(part)),
            "{self:?}"
        );
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        self.stdout.parse().unwrap_or_else(|_| panic!("{self:?}"))
    }
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let command = format!("kill -{name} {}", child.id().unwrap());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &command])
            .status()
            .unwrap()
            .success()
    );
}

/// The command keeps ignoring what it inherits as ignored, and the tests may have been started in
/// the background. A signal that is caught here has its usual effect in a child.
#[cfg(unix)]
fn stop_ignoring_signals() {
    use tokio::signal::unix::{SignalKind, signal};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for kind in [SignalKind::interrupt(), SignalKind::hangup()] {
            let script = format!("kill -{} $$", kind.as_raw_value());
            let survival = std::process::Command::new("sh")
                .args(["-c", &script])
                .status();
            if survival.unwrap().success() {
                drop(signal(kind).unwrap());
            }
        }
    });
}
