//! The options among the user's arguments for an agent.

use std::ffi::OsString;

use anyhow::{Result, bail};

/// The arguments before any `--`.
pub(super) struct AgentOptions<'a>(Vec<&'a str>);

impl<'a> AgentOptions<'a> {
    pub(super) fn of(arguments: &'a [OsString]) -> Self {
        let words = arguments
            .iter()
            .map(|word| word.to_str().unwrap_or_default());
        Self(words.take_while(|word| *word != "--").collect())
    }

    /// Whether a flag or a subcommand is there.
    pub(super) fn has(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|word| word.split('=').next() == Some(name))
    }

    /// The values of an option, whether they follow it or are joined to it.
    pub(super) fn values(&self, names: &[&str]) -> Vec<&'a str> {
        let value_at = |at: usize, name: &str| match self.0[at].strip_prefix(name)? {
            "" => self.0.get(at + 1).copied(),
            joined if name.starts_with("--") => joined.strip_prefix('='),
            joined => Some(joined.trim_start_matches('=')),
        };
        (0..self.0.len())
            .filter_map(|at| names.iter().find_map(|name| value_at(at, name)))
            .collect()
    }

    /// Each of `flags` has the agent use a server that we did not point at the proxy.
    pub(super) fn refuse(&self, flags: &[&str]) -> Result<()> {
        match flags.iter().find(|flag| self.has(flag)) {
            Some(flag) => bail!("with `{flag}`, the agent would bypass the proxy. Leave it out"),
            None => Ok(()),
        }
    }

    /// Refuses a value of this option that `is_ours` doesn't take.
    pub(super) fn refuse_other(
        &self,
        names: &[&str],
        is_ours: impl Fn(&str) -> bool,
    ) -> Result<()> {
        match self.values(names).into_iter().find(|value| !is_ours(value)) {
            Some(value) => bail!(
                "with `{} {value}`, the agent would bypass the proxy. Leave it out, and give \
                 dsh-mimic its own --provider or --model, before the agent's name",
                names[0]
            ),
            None => Ok(()),
        }
    }
}
