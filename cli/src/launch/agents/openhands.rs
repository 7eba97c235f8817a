//! OpenHands CLI. Its variables count only with a flag, and then outrank its saved settings.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use super::launcher::{Launcher, Link};

pub(super) const LAUNCHER: Launcher = Launcher::new("openhands", point);

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    // The subcommand `acp` has that flag too, and its own is the one that counts.
    let is_acp = arguments.first().is_some_and(|first| first == "acp");
    let (before, after) = arguments.split_at(usize::from(is_acp));
    command
        .args(before)
        .arg("--override-with-envs")
        .args(after)
        .env("LLM_BASE_URL", link.url())
        .env("LLM_API_KEY", link.token)
        // The prefix tells LiteLLM to speak as to DeepSeek, and is not sent.
        .env("LLM_MODEL", format!("deepseek/{}", link.model.name));
    Ok(())
}
