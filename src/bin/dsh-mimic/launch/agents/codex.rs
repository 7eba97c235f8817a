//! Codex. `-c` outranks its files and profiles, and a provider with `env_key` gets no login.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;
use toml::{Value, toml};

use super::{Link, OWN_PROVIDER, TOKEN_VARIABLE, last_use};

pub(super) fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let url = link.public_url();
    let provider = toml! {
        name = OWN_PROVIDER
        base_url = url
        wire_api = "responses"
        env_key = TOKEN_VARIABLE
    };
    let provider_key = format!("model_providers.{OWN_PROVIDER}");
    let mut settings = vec![
        (provider_key.as_str(), Value::from(provider)),
        ("model_provider", OWN_PROVIDER.into()),
        ("model", link.model.name.as_str().into()),
        // OpenAI's servers run this tool.
        ("web_search", "disabled".into()),
        // A daemon would outlive the proxy.
        ("features.daemon_auto_start", false.into()),
    ];
    settings.extend(
        link.model
            .window()
            .map(|tokens| ("model_context_window", tokens.into())),
    );

    // A `-c` after a subcommand discards every `-c` before it, so ours go beside the user's last.
    let place = last_use(arguments, &["-c", "--config"]).map_or(0, |theirs| theirs.span.end);
    let (before, after) = arguments.split_at(place);
    command.args(before);
    for (key, value) in settings {
        command.arg("-c").arg(format!("{key}={value}"));
    }
    command.args(after);
    Ok(())
}
