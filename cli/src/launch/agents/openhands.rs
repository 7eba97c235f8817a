//! OpenHands CLI. Its variables count only with a flag, and then outrank its saved settings.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::launcher::{Home, Launcher, Link, ModelKeys};

pub(super) const LAUNCHER: Launcher = Launcher {
    model_keys,
    ..Launcher::new("openhands", point)
};

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    // The subcommand `acp` has that flag too, and its own is the one that counts.
    let is_acp = arguments.first().is_some_and(|first| first == "acp");
    let (before, after) = arguments.split_at(usize::from(is_acp));
    command
        .args(before)
        .arg("--override-with-envs")
        .args(after)
        // Without the token, the URL is of no use to a program that has a key of its own.
        .env("LLM_BASE_URL", link.public_url())
        .env("LLM_API_KEY", link.token)
        // The prefix tells LiteLLM to speak as to DeepSeek, and is not sent.
        .env("LLM_MODEL", format!("deepseek/{}", link.model.name));
    Ok(())
}

fn model_keys(home: &Home, _: &[OsString]) -> Vec<ModelKeys> {
    let folder = home.folder("OPENHANDS_PERSISTENCE_DIR", ".openhands");
    ModelKeys::in_file(folder, "agent_settings.json", &["llm", "condenser.llm"])
}
