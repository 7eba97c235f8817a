//! Pi. An extension moves a provider, so its folder of settings and conversations stays the user's.
//! The same extension shows our status in its footer, and adds the command `/dsh-mimic`.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    launcher::{Home, Launcher, Link, ModelKeys, OWN_PROVIDER, USUAL_OUTPUT, USUAL_WINDOW},
    options::AgentOptions,
};

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("Pi"),
    model_keys,
    ..Launcher::new("pi", point)
};

/// Pi would compile a `.js` file, and leave a copy in the shared temporary folder.
const EXTENSION_FILE: &str = "dsh-mimic.mjs";
const EXTENSION: &str = include_str!("pi.mjs");

/// Each must be the first argument, and calls no model.
const SUBCOMMANDS: [&str; 8] = [
    "auth",
    "config",
    "install",
    "list",
    "mcp",
    "remove",
    "uninstall",
    "update",
];

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let first = arguments.first().and_then(|first| first.to_str());
    if !first.is_some_and(|first| SUBCOMMANDS.contains(&first)) {
        let id = link.built_in_provider().unwrap_or(OWN_PROVIDER);
        AgentOptions::of(arguments).refuse_other(&["--provider"], |name| name == id)?;
        add_extension(link, id, provider(link), command)?;
        command.args(["--provider", id, "--model", &link.model.name]);
    }
    command.args(arguments);
    Ok(())
}

/// Has the extension register `provider` under `id`.
pub(super) fn add_extension(
    link: &Link<'_>,
    id: &str,
    provider: Value,
    command: &mut Command,
) -> Result<()> {
    command
        .arg("--extension")
        .arg(link.write(EXTENSION_FILE, EXTENSION)?)
        .env("MIMIC_PI_PROVIDER", json!([id, provider]).to_string());
    Ok(())
}

fn provider(link: &Link<'_>) -> Value {
    if link.built_in_provider().is_some() {
        return json!({"baseUrl": link.url(), "apiKey": link.token});
    }
    let mut provider = new_provider(link);
    let model = &mut provider["models"][0];
    // Without it, Pi lowers `max` to `high`.
    model["thinkingLevelMap"] =
        json!({"minimal": null, "low": "low", "medium": null, "high": "high", "max": "max"});
    model["compat"]["requiresReasoningContentOnAssistantMessages"] = true.into();
    model["compat"]["thinkingFormat"] = "deepseek".into();
    provider
}

/// A provider that the agent doesn't know, with our one model.
pub(super) fn new_provider(link: &Link<'_>) -> Value {
    json!({
        "baseUrl": link.url(),
        "apiKey": link.token,
        "api": "openai-completions",
        "models": [{
            "id": link.model.name,
            "name": link.model.name,
            "reasoning": true,
            "input": ["text"],
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": link.model.prompt_limit().unwrap_or(USUAL_WINDOW),
            "maxTokens": link.model.output_limit().unwrap_or(USUAL_OUTPUT),
            "compat": {
                "supportsStore": false,
                "supportsDeveloperRole": false,
                "maxTokensField": "max_tokens",
            },
        }],
    })
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("PI_CODING_AGENT_DIR", ".pi/agent");
    ModelKeys::in_file(
        folder,
        "settings.json",
        &["defaultProvider", "defaultModel", "defaultThinkingLevel"],
    )
}
