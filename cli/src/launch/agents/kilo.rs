//! Kilo Code, a fork of opencode that takes the same settings.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::{
    launcher::{Home, Launcher, Link, ModelKeys, set_limit},
    opencode,
};

pub(super) const LAUNCHER: Launcher = Launcher {
    model_keys,
    ..Launcher::new("kilo", point)
};

const MAX_OUTPUT: &str = "KILO_EXPERIMENTAL_OUTPUT_TOKEN_MAX";

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    opencode::refuse_other_server(arguments)?;
    set_limit(command, MAX_OUTPUT, link.model.output_limit());
    // A daemon would keep the settings that it started with.
    command.args(arguments).env("KILO_NO_DAEMON", "1");
    let agents = ["code", "plan", "ask", "debug"];
    opencode::set_settings("KILO_CONFIG_CONTENT", &agents, link, command)
}

/// With no model in its settings, it starts with the most recent one.
fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("XDG_STATE_HOME", ".local/state");
    ModelKeys::in_file(folder, "kilo/model.json", &["recent", "model"])
}
