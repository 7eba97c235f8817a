//! opencode. The settings in one variable outrank the user's and the project's files.

use std::{env, ffi::OsString};

use anyhow::{Context, Result};
use serde_json::json;
use tokio::process::Command;

use super::{Launcher, Link, OWN_PROVIDER, json};

pub(super) const LAUNCHER: Launcher = Launcher {
    program: "opencode",
    harbor_class: Some("OpenCode"),
    point,
};

const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let name = &link.model.name;
    let mut provider = json!({
        "options": {"baseURL": link.url(), "apiKey": link.token},
        "models": {name: {}},
    });
    if link.built_in_provider().is_none() {
        provider["npm"] = "@ai-sdk/openai-compatible".into();
        provider["models"][name] =
            json!({"reasoning": true, "interleaved": {"field": "reasoning_content"}});
    }
    let id = link.built_in_provider().unwrap_or(OWN_PROVIDER);
    let model = format!("{id}/{name}");
    let ours = json!({
        "provider": {id: provider},
        "enabled_providers": [id],
        "disabled_providers": [],
        "model": model,
        "small_model": model,
        // An agent's model outranks `model`, and that of a saved conversation.
        "agent": {"build": {"model": model}, "plan": {"model": model}},
    });
    let mut settings = json::parse(&env::var(SETTINGS).unwrap_or_default()).context(SETTINGS)?;
    json::merge(&mut settings, ours);
    command.args(arguments).env(SETTINGS, settings.to_string());
    Ok(())
}
