//! An agent, and a proxy that serves it alone.
//!
//! A [`Session`] touches nothing that the process shares, so many can run at once. Its command is
//! the caller's to start: in the [`foreground`], or with a folder, files and a timeout of its own.
//!
//! `agent` is the user's program, with the `assignment`s of `--env`, and `model` picks its model
//! and key. `agents` points each known agent at the proxy that `link` describes. `home`,
//! `user_file` and `saved_model` deal with the agent's own settings, and `shim` with npm's
//! launchers on Windows. `summary` reports on the session at its end.

mod agent;
mod agents;
mod assignment;
pub(crate) mod foreground;
mod home;
mod link;
mod model;
mod saved_model;
mod shim;
mod summary;
mod user_file;

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

pub(crate) use agent::{Agent, AgentFlags, URL_VARIABLE};
pub(crate) use agents::LAUNCHERS;
use anyhow::{Context, Result};
pub(crate) use home::Home;
use link::Link;
use model::TOKEN_PREFIX;
pub(crate) use model::{Model, ModelFlags};
pub(crate) use summary::{SessionSummary, advice};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    proxy::{Allowance, Gate, Options, Proxy, SWITCH_PATH},
    settings::Settings,
};

/// It tells `set` where to send a change.
pub(crate) const SWITCH_VARIABLE: &str = "MIMIC_SET_URL";

const FREE_PORT: &str = "127.0.0.1:0";
/// An agent's connections close with it. Only a process that it left behind holds one longer.
const LAST_STREAMS: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    proxy: Proxy,
    model: Model,
    token: String,
    /// Apart from the token, so that what may change the settings need not be able to spend the key.
    switch_secret: String,
    /// The agent's temporary settings.
    folder: TempDir,
}

impl Session {
    pub(crate) async fn start(
        settings: &Settings,
        model: Model,
        listen: Option<&str>,
        allowance: Option<Allowance>,
        is_locked: bool,
    ) -> Result<Self> {
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = folder
            .prefix("dsh-mimic-")
            .tempdir()
            .context("can't make a temporary folder")?;
        let token = format!("{TOKEN_PREFIX}{}", uuid::Uuid::new_v4().simple());
        let switch_secret = uuid::Uuid::new_v4().simple().to_string();
        let options = Options {
            listen: listen.unwrap_or(FREE_PORT),
            logs_requests: false,
            gate: Some(Gate::new(&token, &settings.endpoint, model.key())?),
            allowance,
            switch_secret: (!is_locked).then(|| switch_secret.clone()),
        };
        Ok(Self {
            proxy: Proxy::start(settings, options).await?,
            model,
            token,
            switch_secret,
            folder,
        })
    }

    /// The agent's command, pointed at this proxy and not yet started.
    pub(crate) fn command(&self, agent: &Agent) -> Result<Command> {
        let link = self.link(agent);
        let address = link.address;
        let mut command = agent.command(&link)?;
        command.env(
            SWITCH_VARIABLE,
            format!("http://{address}{SWITCH_PATH}/{}", self.switch_secret),
        );
        Ok(command)
    }

    /// After the agent's end, gives the user what it saved among our temporary files.
    pub(crate) fn keep_changes(&self, agent: &Agent) -> Result<()> {
        let kept = agent.keep_changes(&self.link(agent));
        kept.context("can't keep the settings that the agent saved")
    }

    fn link<'a>(&'a self, agent: &'a Agent) -> Link<'a> {
        Link {
            address: reachable(self.proxy.address()),
            token: &self.token,
            model: &self.model,
            folder: self.folder.path(),
            home: &agent.home,
        }
    }

    /// Stops the proxy and removes the files.
    pub(crate) async fn finish(self) -> SessionSummary {
        let tally = self.proxy.tally();
        let journal = self.proxy.journal();
        drop(tokio::time::timeout(LAST_STREAMS, self.proxy.stop()).await);
        journal.flush().await;
        SessionSummary {
            counts: tally.counts(),
            model: self.model,
            is_journal_whole: journal.is_whole(),
        }
    }
}

/// Nobody can connect to the address that stands for every interface.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address
}
