//! Claude Code. The `env` of its settings outranks real variables, and `--settings` outranks the
//! user's and the project's files.

use std::{collections::BTreeMap, ffi::OsString};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Link, json, last_use};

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
    let mut variables = BTreeMap::from([
        ("ANTHROPIC_BASE_URL", link.messages_url()),
        ("ANTHROPIC_AUTH_TOKEN", link.token.into()),
    ]);
    variables.extend(MODELS.map(|name| (name, format!("{}{mark}", link.model.name))));
    variables.extend(CLEARED.map(|name| (name, String::new())));

    // Only the last `--settings` counts, so the user's goes into ours.
    let (mut arguments, mut settings) = (arguments.to_vec(), json!({}));
    let mut place = 0..0;
    if let Some(theirs) = last_use(&arguments, &["--settings"]) {
        settings = read(&theirs.value).context("claude's --settings")?;
        place = theirs.span;
    }
    json::merge(&mut settings, json!({"env": variables, "apiKeyHelper": ""}));
    let file = link.write("claude.json", settings)?;
    arguments.splice(place, ["--settings".into(), file.into()]);
    command.args(arguments).envs(variables);
    Ok(())
}

fn read(text_or_file: &OsString) -> Result<Value> {
    match text_or_file.to_str() {
        Some(text) if text.trim_start().starts_with('{') => json::parse(text),
        _ => json::read(text_or_file.as_ref()),
    }
}
