//! oh-my-pi, a fork of Pi. An extension can't move a provider that it knows, so it gets a new one.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::json;
use tokio::process::Command;

use super::{
    json,
    launcher::{EFFORTS, Launcher, Link, OWN_PROVIDER},
    pi,
};

pub(super) const LAUNCHER: Launcher = Launcher::new("omp", point);

/// The models of its other roles, which outrank those in its settings.
const ROLES: [&str; 3] = ["PI_SMOL_MODEL", "PI_SLOW_MODEL", "PI_PLAN_MODEL"];

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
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
