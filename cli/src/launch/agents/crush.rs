//! Crush. The settings in its data folder outrank the user's, so it gets a temporary one. Its
//! conversations are kept in the project, and stay.

use std::{env, ffi::OsString};

use anyhow::Result;
use serde_json::json;
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Home, Launcher, Link, MAX_OUTPUT, OWN_PROVIDER, USUAL_WINDOW},
};

pub(super) const LAUNCHER: Launcher = Launcher {
    find_bypass,
    ..Launcher::new("crush", point)
};

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let name = &link.model.name;
    let chosen = json!({"provider": OWN_PROVIDER, "model": name});
    let settings = json!({
        "providers": {OWN_PROVIDER: {
            "type": "openai-compat",
            "base_url": link.url(),
            "api_key": link.token,
            "models": [{
                "id": name,
                "name": name,
                "context_window": link.model.window().unwrap_or(USUAL_WINDOW),
                "default_max_tokens": MAX_OUTPUT,
                "can_reason": true,
                "reasoning_levels": EFFORTS,
            }],
        }},
        "models": {"large": chosen, "small": chosen},
    });
    link.write("crush.json", settings)?;
    command
        .args(arguments)
        .env("CRUSH_GLOBAL_DATA", link.folder);
    Ok(())
}

/// A project's settings outrank those of the data folder.
fn find_bypass(_: &Home, _model: &str) -> Option<String> {
    let project = env::current_dir().ok()?;
    let mut files = project
        .ancestors()
        .flat_map(|folder| [".crush.json", "crush.json"].map(|name| folder.join(name)));
    let file = files.find(|file| json::read(file).is_ok_and(|it| it["models"].is_object()))?;
    Some(format!(
        "{} sets `models`, which outranks ours, so Crush will bypass the proxy. Remove that key.",
        file.display()
    ))
}
