//! GitHub Copilot CLI. With a provider in its variables, it needs no GitHub login.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::launcher::{Home, Launcher, Link, ModelKeys, USUAL_OUTPUT, set_limit, users_limit};

pub(super) const LAUNCHER: Launcher = Launcher {
    model_keys,
    ..Launcher::new("copilot", point)
};

const MAX_PROMPT: &str = "COPILOT_PROVIDER_MAX_PROMPT_TOKENS";
const MAX_OUTPUT: &str = "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS";

/// Each was meant for another provider.
const CLEARED: [&str; 8] = [
    "COPILOT_PROVIDER_API_KEY_COMMAND",
    "COPILOT_PROVIDER_BEARER_TOKEN",
    "COPILOT_PROVIDER_HEADERS",
    "COPILOT_PROVIDER_MODEL_ID",
    "COPILOT_PROVIDER_TRANSPORT",
    "COPILOT_PROVIDER_TYPE",
    "COPILOT_PROVIDER_WIRE_API",
    "COPILOT_PROVIDER_WIRE_MODEL",
];

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    for name in CLEARED {
        command.env_remove(name);
    }
    if let Some(window) = link.model.window() {
        let room = window.saturating_sub(users_limit(MAX_PROMPT).unwrap_or(0));
        let output = link.model.output_limit().filter(|&tokens| tokens <= room);
        let reserved = users_limit(MAX_OUTPUT).or(output).unwrap_or(USUAL_OUTPUT);
        set_limit(command, MAX_OUTPUT, output);
        set_limit(command, MAX_PROMPT, Some(window.saturating_sub(reserved)));
    }
    command
        .args(arguments)
        .env("COPILOT_PROVIDER_BASE_URL", link.url())
        .env("COPILOT_PROVIDER_API_KEY", link.token)
        .env("COPILOT_MODEL", &link.model.name);
    Ok(())
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("COPILOT_HOME", ".copilot");
    ["settings.json", "config.json"]
        .into_iter()
        .flat_map(|name| ModelKeys::in_file(folder.clone(), name, &["model"]))
        .collect()
}
