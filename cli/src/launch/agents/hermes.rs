//! Hermes Agent. Variables and flags outrank its `config.yaml`, but its `.env` outranks them.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use tokio::process::Command;

use super::{
    launcher::{Home, Launcher, Link, ModelKeys},
    options::AgentOptions,
};
use crate::input;

pub(super) const LAUNCHER: Launcher = Launcher {
    model_keys,
    ..Launcher::new("hermes", point)
};

/// The provider to give it, and the variable with that provider's URL. Its `deepseek` provider knows
/// DeepSeek's thinking, but changes any name that is not plainly one of DeepSeek's own.
fn provider(model: &str) -> (&'static str, &'static str) {
    let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '.');
    if model.starts_with("deepseek-v") && model.chars().all(is_plain) {
        ("deepseek", "DEEPSEEK_BASE_URL")
    } else {
        ("custom", "CUSTOM_BASE_URL")
    }
}

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let (provider, url_variable) = provider(&link.model.name);
    refuse_own_url(link.home, url_variable)?;
    AgentOptions::of(arguments).refuse_other(&["--provider"], |name| name == provider)?;
    command
        .args(["--provider", provider, "--model", &link.model.name])
        .args(arguments)
        // The URL holds the token, so a key from its `.env` does no harm.
        .env(url_variable, link.url())
        .env("DEEPSEEK_API_KEY", link.token);
    Ok(())
}

fn refuse_own_url(home: &Home, url_variable: &str) -> Result<()> {
    let Some(folder) = home.folder("HERMES_HOME", ".hermes") else {
        return Ok(());
    };
    let file = folder.join(".env");
    let bytes = input::read_file(&file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut names = text
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0));
    ensure!(
        !names.any(|name| name.trim().trim_start_matches("export ").trim() == url_variable),
        "{} sets {url_variable}, which outranks ours, so Hermes would bypass the proxy. Remove that line",
        file.display()
    );
    Ok(())
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("HERMES_HOME", ".hermes");
    ModelKeys::in_file(folder, "config.yaml", &["model"])
}
