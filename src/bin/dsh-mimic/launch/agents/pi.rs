//! Pi. An extension moves a provider, so its folder of settings and conversations stays the user's.
//! The same extension shows our status in its footer.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Launcher, Link, OWN_PROVIDER};

pub(super) const LAUNCHER: Launcher = Launcher {
    program: "pi",
    harbor_class: Some("Pi"),
    point,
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
        command
            .arg("--extension")
            .arg(link.write(EXTENSION_FILE, EXTENSION)?)
            .env("MIMIC_PI_PROVIDER", json!([id, provider(link)]).to_string())
            .args(["--provider", id, "--model", &link.model.name]);
    }
    command.args(arguments);
    Ok(())
}

fn provider(link: &Link<'_>) -> Value {
    let mut provider = json!({"baseUrl": link.url(), "apiKey": link.token});
    if link.built_in_provider().is_none() {
        provider["api"] = "openai-completions".into();
        provider["models"] = json!([{
            "id": link.model.name,
            "name": link.model.name,
            "reasoning": true,
            "input": ["text"],
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": link.model.window().unwrap_or(128_000),
            "maxTokens": 64_000,
            "compat": {
                "supportsStore": false,
                "supportsDeveloperRole": false,
                "maxTokensField": "max_tokens",
                "requiresReasoningContentOnAssistantMessages": true,
                "thinkingFormat": "deepseek",
            },
        }]);
    }
    provider
}
