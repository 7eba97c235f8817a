//! Claude Code. It gets no `--settings`, which it would name in its hint on how to resume.

use std::{env, ffi::OsString};

use anyhow::Result;
use tokio::process::Command;

use super::{Launcher, Link};

pub(super) const LAUNCHER: Launcher = Launcher {
    program: "claude",
    harbor_class: Some("ClaudeCode"),
    point,
};

const WINDOW: &str = "CLAUDE_CODE_MAX_CONTEXT_TOKENS";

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
    if let Some(tokens) = link.model.window()
        && env::var_os(WINDOW).is_none()
    {
        command.env(WINDOW, tokens.to_string());
    }
    for name in CLEARED {
        command.env_remove(name);
    }
    command
        .args(arguments)
        // Otherwise the provider, login and models in its settings files outrank these.
        .env("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1")
        // Otherwise it answers a changed Opus tier by saving the user's `opus` as `opus[1m]`.
        .env("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1")
        .env("ANTHROPIC_BASE_URL", link.messages_url())
        .env("ANTHROPIC_AUTH_TOKEN", link.token)
        .envs(MODELS.map(|name| (name, &link.model.name)));
    Ok(())
}
