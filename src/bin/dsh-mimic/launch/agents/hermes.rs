//! Hermes Agent. Variables and flags outrank its `config.yaml`, but its `.env` outranks them.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::Result;
use tokio::process::Command;

use super::launcher::{Launcher, Link};
use crate::input;

pub(super) const LAUNCHER: Launcher = Launcher {
    find_bypass,
    ..Launcher::new("hermes", point)
};

const URL: &str = "DEEPSEEK_BASE_URL";

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    command
        .args(["--provider", "deepseek", "--model", &link.model.name])
        .args(arguments)
        // The URL holds the token, so a key from its `.env` does no harm.
        .env(URL, link.url())
        .env("DEEPSEEK_API_KEY", link.token);
    Ok(())
}

fn find_bypass() -> Option<String> {
    let own = env::var_os("HERMES_HOME").map(PathBuf::from);
    let file = own
        .or(env::home_dir().map(|home| home.join(".hermes")))?
        .join(".env");
    let bytes = input::read_file(&file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let mut names = text
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0));
    names
        .any(|name| name.trim().trim_start_matches("export ").trim() == URL)
        .then(|| {
            format!(
                "{} sets {URL}, which outranks ours, so Hermes will bypass the proxy. Remove that line.",
                file.display()
            )
        })
}
