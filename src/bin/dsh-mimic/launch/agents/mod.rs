//! How each agent is pointed at a proxy, with no edit to the user's settings.
//!
//! A new agent is a file with a [`Launcher`], and a line in [`LAUNCHERS`]. The help follows from those.

mod claude;
mod codex;
mod codex_catalog;
mod json;
mod opencode;
mod other;
mod pi;
mod qwen;

use std::{
    env,
    ffi::OsString,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use dsh_mimic::Provider;
use tokio::process::Command;

use super::Model;
use crate::proxy::MESSAGES_PATH;

/// How a known agent is started.
pub(crate) struct Launcher {
    pub(crate) program: &'static str,
    /// Its class in Python's `dsh_mimic.harbor`, if Harbor can install it.
    #[cfg_attr(not(unix), expect(dead_code))]
    pub(crate) harbor_class: Option<&'static str>,
    /// Gives a command its variables and all of its arguments, the user's among them.
    point: fn(&Link<'_>, &[OsString], &mut Command) -> Result<()>,
}

pub(crate) const LAUNCHERS: &[Launcher] = &[
    claude::LAUNCHER,
    codex::LAUNCHER,
    opencode::LAUNCHER,
    pi::LAUNCHER,
    qwen::LAUNCHER,
];

/// Our name in an agent's list of providers.
const OWN_PROVIDER: &str = "dsh-mimic";
/// It holds the token. It doesn't start with `DSH_MIMIC_`, which is for settings.
const TOKEN_VARIABLE: &str = "MIMIC_PROXY_TOKEN";
/// It tells `status` where the proxy is.
pub(crate) const URL_VARIABLE: &str = "MIMIC_PROXY_URL";

/// A program that exists, and the user's arguments for it.
#[derive(Clone)]
pub(crate) struct Agent {
    program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
}

impl Agent {
    pub(crate) fn find(command: &[OsString]) -> Result<Self> {
        let (name, arguments) = command.split_first().context("no agent was named")?;
        let program = which::which(name).ok().with_context(|| {
            format!(
                "can't find the program `{}`: install it, or give the path of an executable",
                name.display()
            )
        })?;
        Ok(Self {
            // It may be started in another folder.
            program: std::path::absolute(program)?,
            arguments: arguments.into(),
        })
    }

    pub(super) fn command(&self, link: &Link<'_>) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.env(TOKEN_VARIABLE, link.token);
        command.env(URL_VARIABLE, link.public_url());
        if let Some(variable) = &link.model.key_variable {
            command.env(variable, link.token);
        }
        command.envs(link.no_proxy());
        let name = self.program.file_stem().unwrap_or_default();
        match LAUNCHERS.iter().find(|known| name == known.program) {
            Some(known) => (known.point)(link, &self.arguments, &mut command)?,
            None => other::point(link, &self.arguments, &mut command),
        }
        Ok(command)
    }
}

/// What an agent needs to reach its proxy.
pub(super) struct Link<'a> {
    pub(super) address: SocketAddr,
    pub(super) token: &'a str,
    pub(super) model: &'a Model,
    /// Private, and removed when the session ends.
    pub(super) folder: &'a Path,
}

impl Link<'_> {
    /// Takes the token as its key, so it may stand on a command line, which every user can read.
    fn public_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Holds the token, so it works with whatever key the agent sends.
    fn url(&self) -> String {
        format!("{}/{}", self.public_url(), self.token)
    }

    fn messages_url(&self) -> String {
        format!("{}{MESSAGES_PATH}", self.url())
    }

    /// Pi and opencode know these providers by our names for them, and know their models.
    fn built_in_provider(&self) -> Option<&'static str> {
        let provider = self.model.provider;
        (provider != Provider::Custom).then(|| provider.as_str())
    }

    /// Variables that keep the agent's requests to us from going to the user's HTTP proxy.
    fn no_proxy(&self) -> [(&'static str, String); 2] {
        [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")].map(|(name, other)| {
            let hosts = env::var(name).or_else(|_| env::var(other));
            let hosts = match hosts.unwrap_or_default().trim() {
                "" => self.address.ip().to_string(),
                "*" => "*".into(),
                hosts => format!("{hosts},{}", self.address.ip()),
            };
            (name, hosts)
        })
    }

    fn write(&self, name: &str, text: impl ToString) -> Result<PathBuf> {
        let path = self.folder.join(name);
        std::fs::write(&path, text.to_string())
            .with_context(|| format!("can't write {}", path.display()))?;
        Ok(path)
    }
}
