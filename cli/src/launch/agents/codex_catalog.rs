//! A catalog that describes our model to Codex. For a model that it doesn't know, Codex offers no
//! `apply_patch` and keeps to a small window.
//!
//! An entry must hold the whole prompt, so ours is made from one that the user's Codex prints.

use std::{
    env,
    path::{Path, PathBuf},
    process::Stdio,
    sync::OnceLock,
};

use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Link},
    options::AgentOptions,
};
use crate::input;

pub(super) const KEY: &str = "model_catalog_json";

/// `None` where the user has a catalog, or Codex prints none.
pub(super) fn for_model(
    link: &Link<'_>,
    options: &AgentOptions<'_>,
    codex: &Command,
) -> Option<Value> {
    // One process starts one agent, though `eval` starts it many times.
    static BUNDLED: OnceLock<Option<Value>> = OnceLock::new();
    if has_own(link, options) {
        return None;
    }
    let mut entry = BUNDLED.get_or_init(|| bundled_entry(codex)).clone()?;
    let efforts = EFFORTS.map(|it| json!({"effort": it, "description": ""}));
    let ours = json!({
        "slug": link.model.name,
        "display_name": link.model.name,
        "description": null,
        "visibility": "list",
        "default_reasoning_level": null,
        "supported_reasoning_levels": efforts,
        // These are features of OpenAI's servers.
        "additional_speed_tiers": [],
        "service_tiers": [],
        "supports_search_tool": false,
        "upgrade": null,
    });
    json::merge(&mut entry, ours);
    if let Some(tokens) = link.model.window() {
        entry["context_window"] = tokens.into();
        entry["max_context_window"] = tokens.into();
    }
    Some(json!({"models": [entry]}))
}

/// The first of Codex's own models that calls plain tools over plain Responses.
fn bundled_entry(codex: &Command) -> Option<Value> {
    let codex = codex.as_std();
    let mut printer = std::process::Command::new(codex.get_program());
    // With these, it has the token in the key's place.
    for (name, value) in codex.get_envs() {
        match value {
            Some(value) => printer.env(name, value),
            None => printer.env_remove(name),
        };
    }
    printer
        .args(codex.get_args())
        .args(["debug", "models", "--bundled"]);
    let printed = printer.stdin(Stdio::null()).output().ok()?;
    let catalog: Value = serde_json::from_slice(&printed.stdout).ok()?;
    let is_plain = |entry: &&Value| {
        entry["apply_patch_tool_type"].is_string()
            && entry["tool_mode"].is_null()
            && entry["use_responses_lite"] != true
    };
    catalog["models"].as_array()?.iter().find(is_plain).cloned()
}

fn has_own(link: &Link<'_>, options: &AgentOptions<'_>) -> bool {
    let mut settings = options.values(&["--config", "-c"]).into_iter();
    let profile = options.values(&["--profile", "-p"]).pop();
    settings.any(|setting| setting.trim_start().starts_with(KEY))
        || settings_files(link, profile)
            .iter()
            .any(|file| sets_catalog(file))
}

fn settings_files(link: &Link<'_>, profile: Option<&str>) -> Vec<PathBuf> {
    let mut files = vec![PathBuf::from("/etc/codex/config.toml")];
    if let Some(home) = link.home.folder("CODEX_HOME", ".codex") {
        files.push(home.join("config.toml"));
        files.extend(profile.map(|name| home.join(format!("{name}.config.toml"))));
    }
    let project = env::current_dir().unwrap_or_default();
    files.extend(project.ancestors().map(|it| it.join(".codex/config.toml")));
    files
}

fn sets_catalog(file: &Path) -> bool {
    let bytes = input::read_file(file).unwrap_or_default();
    toml::from_slice(&bytes).is_ok_and(|settings: toml::Table| settings.contains_key(KEY))
}
