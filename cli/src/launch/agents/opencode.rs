//! opencode. The settings in one variable outrank the user's and the project's files.

use std::{env, ffi::OsString};

use anyhow::{Context, Result};
use serde_json::json;
use tokio::process::Command;

use super::{
    json,
    launcher::{Home, Launcher, Link, ModelKeys, OWN_PROVIDER, USUAL_OUTPUT, set_limit},
    options::AgentOptions,
};

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("OpenCode"),
    model_keys,
    ..Launcher::new("opencode", point)
};

/// Without it, it asks for 32,000 at most. It compacts in time to leave that much room.
const MAX_OUTPUT: &str = "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX";

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    refuse_other_server(arguments)?;
    set_limit(command, MAX_OUTPUT, link.model.output_limit());
    set_settings(
        "OPENCODE_CONFIG_CONTENT",
        &["build", "plan"],
        link,
        command.args(arguments),
    )
}

/// A server that is already running has its own settings.
pub(super) fn refuse_other_server(arguments: &[OsString]) -> Result<()> {
    AgentOptions::of(arguments).refuse(&["--attach"])?;
    AgentOptions::of(arguments.get(..1).unwrap_or_default()).refuse(&["attach"])
}

/// Lays ours over the user's in `variable`. `agents` are its built-in ones that a user talks to.
pub(super) fn set_settings(
    variable: &str,
    agents: &[&str],
    link: &Link<'_>,
    command: &mut Command,
) -> Result<()> {
    let name = &link.model.name;
    let mut provider = json!({
        "options": {"baseURL": link.url(), "apiKey": link.token},
        "models": {name: {}},
    });
    if link.built_in_provider().is_none() {
        provider["npm"] = "@ai-sdk/openai-compatible".into();
        let model = &mut provider["models"][name];
        *model = json!({"reasoning": true, "interleaved": {"field": "reasoning_content"}});
        // With no limit, it never compacts.
        if let Some(tokens) = link.model.window() {
            model["limit"] = json!({"context": tokens, "output": USUAL_OUTPUT});
        }
    }
    let id = link.built_in_provider().unwrap_or(OWN_PROVIDER);
    let model = format!("{id}/{name}");
    let mut ours = json!({
        "provider": {id: provider},
        "enabled_providers": [id],
        "disabled_providers": [],
        "model": model,
        "small_model": model,
    });
    // An agent's model outranks `model`, and that of a saved conversation.
    for agent in agents {
        ours["agent"][agent] = json!({"model": model});
    }
    let theirs = link.without_key(&env::var(variable).unwrap_or_default());
    let mut settings = json::parse(&theirs).with_context(|| variable.to_owned())?;
    json::merge(&mut settings, ours);
    command.env(variable, settings.to_string());
    Ok(())
}

/// With no model in its settings, it starts with the most recent one.
fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("XDG_STATE_HOME", ".local/state");
    ModelKeys::in_file(folder, "opencode/model.json", &["recent"])
}
