//! Codex. `-c` outranks its files and profiles, and a provider with `env_key` gets no login.

use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;
use toml::{Value, toml};

use super::{
    codex_catalog, codex_resume,
    launcher::{Home, Launcher, Link, ModelKeys, OWN_PROVIDER, TOKEN_VARIABLE},
    options::AgentOptions,
};

pub(super) const LAUNCHER: Launcher = Launcher {
    harbor_class: Some("Codex"),
    model_keys,
    ..Launcher::new("codex", point)
};

fn point(link: &Link<'_>, arguments: &[OsString], command: &mut Command) -> Result<()> {
    let options = AgentOptions::of(arguments);
    options.refuse(&["--oss", "--remote", "--cloud"])?;
    codex_resume::check_last(link.home, &options)?;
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
    if let Some(tokens) = link.model.window() {
        settings.push(("model_context_window", tokens.into()));
    }
    if let Some(catalog) = codex_catalog::for_model(link, &options, command) {
        let file = link.write("models.json", catalog)?;
        settings.push((codex_catalog::KEY, file.to_string_lossy().as_ref().into()));
    }

    // A `-c` after a subcommand discards every `-c` before it, so ours go beside the user's last.
    let (before, after) = arguments.split_at(end_of_settings(arguments));
    command.args(before);
    for (key, value) in settings {
        command.arg("-c").arg(format!("{key}={value}"));
    }
    command.args(after);
    Ok(())
}

/// How many arguments it takes to pass the last `-c` and its value.
fn end_of_settings(arguments: &[OsString]) -> usize {
    let options = arguments.iter().take_while(|argument| *argument != "--");
    let ends = options
        .enumerate()
        .filter_map(|(at, argument)| match argument.to_str()? {
            "-c" | "--config" => arguments.get(at + 1).map(|_| at + 2),
            joined if joined.starts_with("-c") || joined.starts_with("--config=") => Some(at + 1),
            _ => None,
        });
    ends.last().unwrap_or(0)
}

fn model_keys(home: &Home, arguments: &[OsString]) -> Vec<ModelKeys> {
    const KEYS: &[&str] = &[
        "model",
        "model_reasoning_effort",
        "plan_mode_reasoning_effort",
    ];
    let folder = home.folder("CODEX_HOME", ".codex");
    let mut places = ModelKeys::in_file(folder.clone(), "config.toml", KEYS);
    if let Some(profile) = AgentOptions::of(arguments)
        .values(&["--profile", "-p"])
        .last()
    {
        places.extend(ModelKeys::in_file(
            folder,
            &format!("{profile}.config.toml"),
            KEYS,
        ));
    }
    places
}
