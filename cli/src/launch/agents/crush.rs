//! Crush. The settings in its data folder outrank the user's, so it gets a temporary copy of that
//! folder with ours laid over. Its conversations are kept in the project.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Home, Launcher, Link, OWN_PROVIDER, USUAL_OUTPUT, USUAL_WINDOW},
    options::AgentOptions,
};
use crate::launch::user_file;

pub(super) const LAUNCHER: Launcher = Launcher {
    keep_changes,
    ..Launcher::new("crush", point)
};

const SETTINGS: &str = "crush.json";
const PROJECTS: &str = "projects.json";

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    refuse_projects_models()?;
    AgentOptions::of(arguments).refuse_other(&["--model", "-m", "--small-model"], |name| {
        name.starts_with(OWN_PROVIDER) || name == link.model.name
    })?;
    let name = &link.model.name;
    let chosen = json!({"provider": OWN_PROVIDER, "model": name});
    let ours = json!({
        "providers": {OWN_PROVIDER: {
            "type": "openai-compat",
            "base_url": link.url(),
            "api_key": link.token,
            "models": [{
                "id": name,
                "name": name,
                "context_window": link.model.prompt_limit().unwrap_or(USUAL_WINDOW),
                "default_max_tokens": link.model.output_limit().unwrap_or(USUAL_OUTPUT),
                "can_reason": true,
                "reasoning_levels": EFFORTS,
            }],
        }},
        "models": {"large": chosen, "small": chosen},
    });
    let mut settings = read_data(link.home, SETTINGS)?;
    // The limits and the effort there are another model's.
    settings["models"] = Value::Null;
    json::merge(&mut settings, ours);
    for (name, data) in [
        (SETTINGS, settings),
        (PROJECTS, read_data(link.home, PROJECTS)?),
    ] {
        link.write(name, &data)?;
        link.write(&first_copy(name), &data)?;
    }
    command
        .args(arguments)
        .env("CRUSH_GLOBAL_DATA", link.folder);
    Ok(())
}

/// A project's settings outrank those of the data folder.
fn refuse_projects_models() -> Result<()> {
    let project = env::current_dir()?;
    let mut files = project
        .ancestors()
        .flat_map(|folder| [".crush.json", "crush.json"].map(|name| folder.join(name)));
    match files.find(|file| json::read(file).is_ok_and(|settings| settings["models"].is_object())) {
        Some(file) => bail!(
            "{} sets `models`, which outranks ours, so Crush would bypass the proxy. Remove that key",
            file.display()
        ),
        None => Ok(()),
    }
}

fn data_file(home: &Home, name: &str) -> Result<PathBuf> {
    let usual = if cfg!(windows) {
        "AppData/Local"
    } else {
        ".local/share"
    };
    let folder = home.moved_by("CRUSH_GLOBAL_DATA");
    let folder = folder.or_else(|| Some(home.folder("XDG_DATA_HOME", usual)?.join("crush")));
    Ok(folder.context("there is no home folder")?.join(name))
}

fn read_data(home: &Home, name: &str) -> Result<Value> {
    let file = data_file(home, name)?;
    json::parse(&user_file::read(&file)?).with_context(|| file.display().to_string())
}

/// Names a file's copy that Crush leaves alone, which shows what it changed.
fn first_copy(name: &str) -> String {
    format!("first-{name}")
}

/// Saves all that Crush changed, such as a new key, except for its choice of model.
fn keep_changes(link: &Link<'_>) -> Result<()> {
    let without_ours = |name: &str| -> Result<Value> {
        let mut data = json::read(&link.folder.join(name))?;
        if let Some(providers) = data.get_mut("providers").and_then(Value::as_object_mut) {
            providers.remove(OWN_PROVIDER);
        }
        if let Some(fields) = data.as_object_mut() {
            fields.retain(|key, _| key != "models" && key != "recent_models");
        }
        Ok(data)
    };
    for name in [SETTINGS, PROJECTS] {
        let (before, after) = (without_ours(&first_copy(name))?, without_ours(name)?);
        if before != after {
            let mut data = read_data(link.home, name)?;
            json::apply_changes(&mut data, &before, &after);
            user_file::replace(&data_file(link.home, name)?, &format!("{data:#}\n"))?;
        }
    }
    Ok(())
}
