//! What it takes to go on with a folder of schema 1, which stored no version and no settings.

use dsh_mimic::Policy;
use serde_json::{Map, Value, json};

use super::digest;

/// The one release that wrote schema 1.
pub(super) fn version() -> Option<String> {
    Some("0.1.0".into())
}

/// The hash by which schema 1 knew an arm with these chosen settings. It covers the defaults of
/// that release, so nothing here may follow today's.
pub(super) fn arm_hash(chosen: &Map<String, Value>, model: &str) -> Option<String> {
    let mut chosen = chosen.clone();
    let provider = chosen.remove("provider")?;
    let provider = provider.as_str()?;
    // This default was left out even where it was chosen.
    chosen.retain(|key, value| !(key == "subagents" && value == "pass"));

    let mut settings = defaults(provider, model);
    settings.as_object_mut()?.extend(chosen);
    // A policy writes its keys in the order that was hashed.
    let policy: Policy = serde_json::from_value(settings).ok()?;
    let policy = serde_json::to_string(&policy).ok()?;
    Some(digest::of([&policy, provider]))
}

fn defaults(provider: &str, model: &str) -> Value {
    let default_model = match provider {
        "openrouter" => "deepseek/deepseek-v4-pro",
        _ => "deepseek-v4-pro",
    };
    let target = |model| format!("{provider}/{}", globset::escape(model));
    let marker = |tag| [format!("<{tag}>"), format!("</{tag}>")];
    let markers = ["system-reminder", "system_reminder", "session_context"].map(marker);
    json!({
        "targets": [target(model), target(default_model)],
        "surface": "pair",
        "first_prompt": "persona",
        "output_cap": 0,
        "any_catalog": false,
        "context_markers": markers,
        "plan_phrases": [
            "plan mode is active",
            "plan mode active",
            "plan mode is still active",
            "plan mode still active",
            "plan mode is currently active",
            "you are in plan mode",
            "you are currently in plan mode",
            "you are now in plan mode",
            "you are operating in plan mode",
            "you are in planning mode",
            "current mode plan mode",
            "spec mode is active",
        ],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_settings_give_the_hash_that_the_release_stored() {
        let chosen = json!({
            "provider": "deepseek",
            "preset": "anchor",
            "effort": "max",
            "subagents": "pass",
            "persona": "Be brief.",
            "output_cap": 9,
            "context_tags": ["ide_state"],
            "shell_tool": {"name": "run", "argument": "script", "fixed": {"b": 1, "a": 2}},
        });
        assert_eq!(
            arm_hash(chosen.as_object().unwrap(), "odd*name").unwrap(),
            "5cfdcc3bdb82f48360bc3946130fadf4b959fd09e14d14c9bd21c6d80744cf08"
        );
    }
}
