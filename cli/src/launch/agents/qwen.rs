//! Qwen Code. A user's `modelProviders` outranks flags and variables, and only the system's
//! settings outrank that, so it gets a copy of those with ours laid over.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::Result;
use serde_json::json;
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Home, Launcher, Link, ModelKeys, TOKEN_VARIABLE, set_limit},
    options::AgentOptions,
};
use crate::proxy::only_for;

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("QwenCode"),
    model_keys,
    ..Launcher::new("qwen", point)
};

const USER_AGENT: &str = "QwenCode";
const SETTINGS_PATH: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const DEFAULTS_PATH: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
/// It asks for less by itself as the window fills.
const MAX_OUTPUT: &str = "QWEN_CODE_MAX_OUTPUT_TOKENS";

const USUAL_SETTINGS: &str = if cfg!(windows) {
    r"C:\ProgramData\qwen-code\settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/settings.json"
} else {
    "/etc/qwen-code/settings.json"
};

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let options = AgentOptions::of(arguments);
    options.refuse(&["--openai-base-url"])?;
    options.refuse_other(&["--auth-type"], |name| name == "openai")?;
    let theirs = path_in(SETTINGS_PATH).unwrap_or(USUAL_SETTINGS.into());
    // It looks for the defaults beside the settings, which we move.
    let defaults = path_in(DEFAULTS_PATH).unwrap_or(theirs.with_file_name("system-defaults.json"));
    let mut settings = if theirs.exists() {
        json::read(&theirs)?
    } else {
        json!({})
    };
    let name = &link.model.name;
    let url = link.public_url() + &only_for(USER_AGENT);
    let model = json!({
        "id": name,
        "baseUrl": url,
        "envKey": TOKEN_VARIABLE,
        // Without this, it sends no effort, whatever the user has set.
        "capabilities": {
            "reasoning": {"profile": "deepseek-openai", "efforts": EFFORTS, "defaultEffort": "high"},
        },
    });
    let ours = json!({
        "modelProviders": {"openai": [model]},
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": name, "baseUrl": url},
        "fastModel": "",
    });
    json::merge(&mut settings, ours);
    set_limit(command, MAX_OUTPUT, link.model.output_limit());
    command
        .args(arguments)
        .env(SETTINGS_PATH, link.write("qwen.json", settings)?)
        .env(DEFAULTS_PATH, defaults)
        .env("OPENAI_BASE_URL", url)
        .env("OPENAI_API_KEY", link.token)
        .env("OPENAI_MODEL", name);
    Ok(())
}

fn path_in(variable: &str) -> Option<PathBuf> {
    let path = env::var_os(variable).filter(|path| !path.is_empty());
    path.map(PathBuf::from)
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    const KEYS: &[&str] = &["model.name", "model.baseUrl", "security.auth.selectedType"];
    let project = env::current_dir().ok().map(|folder| folder.join(".qwen"));
    [home.folder("QWEN_HOME", ".qwen"), project]
        .into_iter()
        .flat_map(|folder| ModelKeys::in_file(folder, "settings.json", KEYS))
        .collect()
}
