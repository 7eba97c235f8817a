//! The model that an agent is given, and the key that pays for it.

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use dsh_mimic::{Provider, provider::KnownModel};
use secrecy::{ExposeSecret, SecretString};

use crate::settings::Settings;

/// An agent has its proxy's token in the key's variable. This tells a token from a key.
pub(super) const TOKEN_PREFIX: &str = "dsh-mimic-token-";

/// What DeepSeek's harness asks for. DeepSeek takes 393,216, but the prompt loses all that is asked for.
const OUTPUT_LIMIT: u32 = 256_000;

#[derive(clap::Args)]
pub(crate) struct ModelFlags {
    /// The model, as the provider names it [default: DeepSeek V4 Pro]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// The variable that holds the key [default: the provider's; none for custom]
    #[arg(long, value_name = "NAME")]
    pub(crate) key_variable: Option<String>,
}

impl ModelFlags {
    /// Reads the key, and makes the model a target of the settings. `recorded` is the model of an
    /// earlier run that this one goes on with.
    pub(crate) fn choose(&self, settings: &mut Settings, recorded: Option<&str>) -> Result<Model> {
        let provider = settings.endpoint.provider();
        let name = self
            .model
            .as_deref()
            .or(recorded)
            .unwrap_or(provider.default_model());
        // It is Claude Code's mark for a long window, and no provider knows it.
        let name = name.trim_end_matches("[1m]");
        settings.target_by_default([name, provider.default_model()])?;
        let key_variable = self.key_variable.as_deref().or(provider.key_variable());
        let key = key_variable.map(|variable| read_key(variable, settings));
        Ok(Model {
            provider,
            name: name.into(),
            key: key.transpose()?,
            key_variable: key_variable.map(String::from),
        })
    }
}

fn read_key(variable: &str, settings: &Settings) -> Result<SecretString> {
    let provider = settings.endpoint.provider();
    let key = std::env::var(variable)
        .ok()
        .with_context(|| format!("no key for {provider}: set {variable}"))?;
    refuse_token(variable, settings)?;
    let checked = settings.endpoint.clone().with_key(&key);
    checked.with_context(|| variable.to_owned())?;
    Ok(key.trim().into())
}

/// Inside a `run`, keeps its token from going anywhere but to its own proxy, whose URL holds it.
pub(crate) fn refuse_token(variable: &str, settings: &Settings) -> Result<()> {
    let key = std::env::var(variable).unwrap_or_default();
    ensure!(
        !key.starts_with(TOKEN_PREFIX) || settings.shown_upstream().contains(&key),
        "{variable} holds no key here, but the token of the `dsh-mimic run` or `eval` that this \
         command is inside. Start it outside, or name a variable that holds the key with --key-variable"
    );
    Ok(())
}

#[derive(Clone)]
pub(crate) struct Model {
    pub(super) provider: Provider,
    pub(super) name: String,
    pub(crate) key_variable: Option<String>,
    key: Option<SecretString>,
}

impl Model {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret)
    }

    /// Its context window in tokens, if that is known.
    pub(super) fn window(&self) -> Option<u32> {
        KnownModel::window_of(&self.name)
    }

    /// The output limit to ask for, if it is known. Other hosts have limits of their own.
    pub(super) fn output_limit(&self) -> Option<u32> {
        (self.provider == Provider::DeepSeek && self.window().is_some()).then_some(OUTPUT_LIMIT)
    }

    /// The window less the output limit, for an agent that would compact too late for both to fit.
    pub(super) fn prompt_limit(&self) -> Option<u32> {
        Some(
            self.window()?
                .saturating_sub(self.output_limit().unwrap_or(0)),
        )
    }
}
