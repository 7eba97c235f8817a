//! Kilo Code, a fork of opencode that takes the same settings.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::{
    launcher::{Launcher, Link},
    opencode,
};

pub(super) const LAUNCHER: Launcher = Launcher::new("kilo", point);

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    // A daemon would keep the settings that it started with.
    command.args(arguments).env("KILO_NO_DAEMON", "1");
    let agents = ["code", "plan", "ask", "debug"];
    opencode::set_settings("KILO_CONFIG_CONTENT", &agents, link, command)
}
