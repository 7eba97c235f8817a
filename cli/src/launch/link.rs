//! What an agent is told of its proxy.

use std::{
    env,
    ffi::OsString,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use dsh_mimic::Provider;

use super::{home::Home, model::Model};
use crate::proxy::MESSAGES_PATH;

/// What an agent needs to reach its proxy.
pub(super) struct Link<'a> {
    pub(super) address: SocketAddr,
    pub(super) token: &'a str,
    pub(super) model: &'a Model,
    /// Private, and removed when the session ends.
    pub(super) folder: &'a Path,
    pub(super) home: &'a Home,
}

impl Link<'_> {
    /// Takes the token as its key, so it may stand on a command line, which every user can read.
    pub(super) fn public_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Holds the token, so it works with whatever key the agent sends.
    pub(super) fn url(&self) -> String {
        format!("{}/{}", self.public_url(), self.token)
    }

    pub(super) fn messages_url(&self) -> String {
        format!("{}{MESSAGES_PATH}", self.url())
    }

    /// Pi and opencode know these providers by our names for them, and know their models.
    pub(super) fn built_in_provider(&self) -> Option<&'static str> {
        let provider = self.model.provider;
        (provider != Provider::Custom).then(|| provider.as_str())
    }

    /// A variable's value, with the token wherever it had the key.
    pub(super) fn without_key(&self, value: &str) -> String {
        match self.model.key() {
            Some(key) if is_secret(key) || value.trim() == key => value.replace(key, self.token),
            _ => value.into(),
        }
    }

    /// New values for all of our variables that hold the key, under any name.
    pub(super) fn key_copies(&self) -> impl Iterator<Item = (OsString, String)> {
        env::vars_os().filter_map(|(name, value)| {
            let value = value.to_string_lossy();
            let hidden = self.without_key(&value);
            (hidden != value).then_some((name, hidden))
        })
    }

    /// Variables that keep the agent's requests to us from going to the user's HTTP proxy.
    pub(super) fn no_proxy(&self) -> [(&'static str, String); 2] {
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

    pub(super) fn write(&self, name: &str, text: impl ToString) -> Result<PathBuf> {
        let path = self.folder.join(name);
        std::fs::write(&path, text.to_string())
            .with_context(|| format!("can't write {}", path.display()))?;
        Ok(path)
    }
}

/// Otherwise it is a stand-in, such as `none`, which other values may contain by chance.
fn is_secret(key: &str) -> bool {
    key.len() >= 12 || key.starts_with("sk-")
}
