//! oh-my-pi, a fork of Pi. An extension can't move a provider that it knows, so it gets a new one.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::json;
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Home, Launcher, Link, ModelKeys, OWN_PROVIDER},
    options::AgentOptions,
    pi,
};

pub(super) const LAUNCHER: Launcher = Launcher {
    model_keys,
    ..Launcher::new("omp", point)
};

/// The models of its other roles, which outrank those in its settings.
const ROLES: [&str; 3] = ["PI_SMOL_MODEL", "PI_SLOW_MODEL", "PI_PLAN_MODEL"];

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let options = AgentOptions::of(arguments);
    options.refuse_other(&["--provider"], |name| name == OWN_PROVIDER)?;
    options.refuse_other(&["--model"], |name| name.starts_with(OWN_PROVIDER))?;
    let mut provider = pi::new_provider(link);
    let thinking = json!({
        "thinking": {"mode": "effort", "efforts": EFFORTS},
        "compat": {
            "supportsReasoningEffort": true,
            "reasoningContentField": "reasoning_content",
            "requiresReasoningContentForToolCalls": true,
        },
    });
    json::merge(&mut provider["models"][0], thinking);
    pi::add_extension(link, OWN_PROVIDER, provider, command)?;
    let model = format!("{OWN_PROVIDER}/{}", link.model.name);
    command
        .args(["--model", &model])
        .args(arguments)
        .envs(ROLES.map(|role| (role, &model)));
    Ok(())
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("PI_CODING_AGENT_DIR", ".omp/agent");
    ModelKeys::in_file(folder, "config.yml", &["modelRoles"])
}
