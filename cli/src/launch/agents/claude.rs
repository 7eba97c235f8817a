//! Claude Code. It gets only variables: `--settings` would show up in the resume command that it prints.

use std::{env, ffi::OsString};

use anyhow::Result;
use tokio::process::Command;

use super::{
    json,
    launcher::{Home, Launcher, Link, ModelKeys, set_limit, users_limit},
};
use crate::proxy::{MESSAGES_PATH, only_for};

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("ClaudeCode"),
    model_keys,
    ..Launcher::new("claude", point)
};

const USER_AGENT: &str = "claude-cli";
const WINDOW: &str = "CLAUDE_CODE_MAX_CONTEXT_TOKENS";
const OUTPUT: &str = "CLAUDE_CODE_MAX_OUTPUT_TOKENS";
/// It asks for no more, whatever it is told.
const MAX_OUTPUT: u32 = 128_000;

/// What suits DeepSeek, unless the user has set it.
const DEFAULTS: [(&str, &str); 2] = [
    // Each tool that a search loads would break the cached prefix.
    ("ENABLE_TOOL_SEARCH", "false"),
    // That tool publishes on Anthropic's servers.
    ("CLAUDE_CODE_DISABLE_ARTIFACT", "1"),
];

const MODELS: [&str; 7] = [
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
];

/// Each would send requests elsewhere, or add what was meant for another provider.
const CLEARED: [&str; 11] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_GATEWAY_AUTH",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    set_limits(link, command);
    command.envs(
        DEFAULTS
            .into_iter()
            .filter(|(name, _)| env::var_os(name).is_none()),
    );
    // It would answer our Opus tier by saving the user's `opus` as `opus[1m]`. The variable that
    // stops this also has it print a warning, so others don't get it.
    if has_chosen_opus(link) {
        command.env("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1");
    }
    for name in CLEARED {
        command.env_remove(name);
    }
    command
        .args(arguments)
        // Otherwise the provider, login and models in its settings files outrank these.
        .env("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1")
        .env(
            "ANTHROPIC_BASE_URL",
            link.url() + &only_for(USER_AGENT) + MESSAGES_PATH,
        )
        .env("ANTHROPIC_AUTH_TOKEN", link.token)
        .envs(MODELS.map(|name| (name, &link.model.name)));
    Ok(())
}

/// It compacts near its window's end whatever its output limit, so the two share the model's window.
fn set_limits(link: &Link<'_>, command: &mut Command) {
    let Some(window) = link.model.window() else {
        return;
    };
    let room = window.saturating_sub(users_limit(WINDOW).unwrap_or(0));
    let output = link.model.output_limit().map(|it| it.min(MAX_OUTPUT));
    let output = output.filter(|&tokens| tokens <= room);
    set_limit(command, OUTPUT, output);
    let reserved = users_limit(OUTPUT).or(output).unwrap_or(0).min(MAX_OUTPUT);
    set_limit(command, WINDOW, Some(window.saturating_sub(reserved)));
}

fn has_chosen_opus(link: &Link<'_>) -> bool {
    let folder = link.home.folder("CLAUDE_CONFIG_DIR", ".claude");
    let settings = folder.and_then(|it| json::read(&it.join("settings.json")).ok());
    settings.is_some_and(|settings| settings["model"] == "opus")
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("CLAUDE_CONFIG_DIR", ".claude");
    ModelKeys::in_file(folder, "settings.json", &["model", "effortLevel"])
}
