//! Claude Code. It gets no `--settings`, which it would name in its hint on how to resume.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::Link;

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

pub(super) fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    // Without the mark it assumes a small window. It takes the mark off before it sends the name.
    let mark = if link.model.window().is_some() {
        "[1m]"
    } else {
        ""
    };
    for name in CLEARED {
        command.env_remove(name);
    }
    command
        .args(arguments)
        // Otherwise the provider, login and models in its settings files outrank these.
        .env("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1")
        .env("ANTHROPIC_BASE_URL", link.messages_url())
        .env("ANTHROPIC_AUTH_TOKEN", link.token)
        .envs(MODELS.map(|name| (name, format!("{}{mark}", link.model.name))));
    Ok(())
}
