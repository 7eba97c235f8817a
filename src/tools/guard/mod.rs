//! Timeouts, and a check for searches that would waste them.
//!
//! `commands` splits a script into simple commands, `searches` finds those that search the whole
//! machine, and `settings` loads the guard's options.

mod commands;
mod searches;
mod settings;

use std::time::Duration;

use crate::names::named;

/// How much a [`Guard`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GuardMode {
    /// Nothing. A command runs until its own timeout, or for ever.
    Off,
    /// Supplies and caps timeouts.
    Timeout,
    /// Also blocks recursive searches of `/`, `/proc`, `/sys` and `/dev`.
    #[default]
    Strict,
}

named!(GuardMode, "guard mode", { Off => "off", Timeout => "timeout", Strict => "strict" });

/// Guards a shell against wasted time. **It is no sandbox**: it reads a command's text, and what a
/// variable or a script holds gets past it.
///
/// It checks recursive `grep`, `rg`, `find` and `ls`, and sees through substitutions, `sudo` and
/// other wrappers, `bash -c`, and a `cd` in the same command. It does not know of an earlier call's
/// `cd`, or what a here-document holds. `find -maxdepth 1` passes, and so does a command that is over
/// 64 KiB or too tangled to parse quickly.
///
/// Use it through [`Shell::with_guard`](super::Shell::with_guard), or before a shell of your own. It
/// loads through serde from `mode`, `default_timeout_seconds` and `max_timeout_seconds`.
///
/// ```
/// use std::time::Duration;
/// use dsh_mimic::tools::Guard;
///
/// let guard = Guard::strict();
/// assert!(guard.check("grep -R needle /").is_err());
/// assert!(guard.check("grep -R needle src").is_ok());
/// assert_eq!(guard.timeout(None), Some(Duration::from_secs(300)));
/// ```
#[derive(Clone, Debug)]
pub struct Guard {
    mode: GuardMode,
    default_timeout: Duration,
    max_timeout: Duration,
}

/// A search that the guard refused. Its message is written for the model.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "Blocked, and nothing was run: a recursive `{program}` in {root} can take very long. \
     Narrow the search to the project or another specific folder."
)]
pub struct Blocked {
    program: String,
    root: &'static str,
}

impl Guard {
    /// The default guard: strict, with a default timeout of 300 s and a maximum of 900 s.
    pub fn strict() -> Self {
        Self {
            mode: GuardMode::Strict,
            default_timeout: Duration::from_secs(300),
            max_timeout: Duration::from_secs(900),
        }
    }

    /// Sets the mode.
    pub fn with_mode(mut self, mode: GuardMode) -> Self {
        self.mode = mode;
        self
    }

    /// The timeout of a call that names none. The maximum caps it too.
    pub fn with_default_timeout(mut self, timeout: Duration) -> Self {
        self.default_timeout = timeout;
        self
    }

    /// The longest timeout that a call gets.
    pub fn with_max_timeout(mut self, timeout: Duration) -> Self {
        self.max_timeout = timeout;
        self
    }

    /// Classifies a command without running it.
    ///
    /// # Errors
    ///
    /// The mode is strict, and the command searches `/`, `/proc`, `/sys` or `/dev` recursively.
    pub fn check(&self, command: &str) -> Result<(), Blocked> {
        if self.mode == GuardMode::Strict
            && let Some(blocked) = searches::find_in(command)
        {
            return Err(blocked);
        }
        Ok(())
    }

    /// The timeout for a call that asked for `requested`. Only the mode `off` gives `None`.
    pub fn timeout(&self, requested: Option<Duration>) -> Option<Duration> {
        if self.mode == GuardMode::Off {
            return requested;
        }
        Some(
            requested
                .unwrap_or(self.default_timeout)
                .min(self.max_timeout),
        )
    }
}

impl Default for Guard {
    fn default() -> Self {
        Self::strict()
    }
}
