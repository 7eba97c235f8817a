//! Claude Code. It gets only variables: `--settings` would show up in the resume command that it prints.

use std::{env, ffi::OsString};

use anyhow::Result;
use tokio::process::Command;

use super::launcher::{Launcher, Link};

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("ClaudeCode"),
    ..Launcher::new("claude", point)
};

/// Without the second, it warns at each start that its long context is turned off.
const WINDOWS: [&str; 2] = [
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
];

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
    let window = link.model.window().map(|tokens| tokens.to_string());
    let windows = window
        .iter()
        .flat_map(|it| WINDOWS.map(|name| (name, &**it)));
    command.envs(
        windows
            .chain(DEFAULTS)
            .filter(|(name, _)| env::var_os(name).is_none()),
    );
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
