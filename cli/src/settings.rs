//! Settings: the user's file, then `--config`, then variables, then flags.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use dsh_mimic::{Effort, Policy, Preset, Provider, provider::Endpoint};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::{input, prices::PriceList, variables::Variables};

const DEFAULT_LISTEN: &str = "127.0.0.1:8787";
const DEFAULT_PROVIDER: Provider = Provider::DeepSeek;
const DEFAULT_BODY_BUDGET_MIB: u32 = 512;
const DEFAULT_BODY_WAIT_SECONDS: u32 = 60;
/// Longer than the 60 s for which load balancers tend to keep an idle connection.
const DEFAULT_CALLER_TIMEOUT_SECONDS: u32 = 75;

pub(crate) fn provider_help() -> String {
    let names: Vec<_> = Provider::all().map(Provider::as_str).collect();
    let names = names.join(", ");
    format!("One of {names} [default: by the upstream's host, else {DEFAULT_PROVIDER}]")
}

macro_rules! overrides {
    ($($(#[$attribute:meta])* $key:ident: Option<$type:ty>,)+) => {
        /// The settings that have flags, as one source gives them.
        #[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
        pub(crate) struct Overrides {
            $($(#[$attribute])* pub(crate) $key: Option<$type>,)+
        }

        impl Overrides {
            const KEYS: &[&str] = &[$(stringify!($key)),+];

            fn over(self, under: Self) -> Self {
                Self { $($key: self.$key.or(under.$key),)+ }
            }
        }
    };
}

// Each field is a flag, a variable and a key in a file. Every other key is the policy's.
overrides! {
    /// everyday, mimic, anchor, anchor-restore, minimal or native [default: everyday]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing)]
    preset: Option<Preset>,
    /// low, high or max, for every request of a conversation [default: the agent's own]
    #[arg(long, value_name = "LEVEL")]
    #[serde(skip_serializing)]
    effort: Option<Effort>,
    /// The address to listen on [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Allow an address other than loopback. The proxy has no TLS and no login
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    allow_remote: Option<bool>,
    /// Web pages that may call, beside those on loopback, such as `https://chat.example.com`, or *
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',')]
    allow_origins: Option<Vec<String>>,
    /// Names that a loopback listener answers to, beside loopback's own, or *
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    allow_hosts: Option<Vec<String>>,
    /// The URL that each request's path and query are appended to [default: the provider's]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    #[arg(long, value_name = "NAME", help = provider_help())]
    provider: Option<Provider>,
    /// The one host that OpenRouter may use, or `first` for whichever answers first [default: any; first under eval]
    #[arg(long, value_name = "NAME")]
    openrouter_host: Option<String>,
    /// Append each decision and reply to this file
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// The memory for all request bodies in flight. One body may be a quarter of it [default: 512]
    #[arg(long, value_name = "MIB")]
    body_budget_mib: Option<NonZeroU32>,
    /// How long a request waits for that memory before it gets 503 [default: 60]
    #[arg(long, value_name = "SECONDS")]
    body_wait_seconds: Option<u32>,
    /// How long a caller may sit idle, half-sent or not reading. The model has no limit [default: 75]
    #[arg(long, value_name = "SECONDS")]
    caller_timeout_seconds: Option<NonZeroU32>,
    #[arg(skip)]
    prices: Option<PriceList>,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) policy: Policy,
    pub(crate) endpoint: Endpoint,
    pub(crate) chosen: Overrides,
    files: Vec<PathBuf>,
    has_own_targets: bool,
}

impl Settings {
    pub(crate) fn load(config: Option<&Path>, flags: Overrides) -> Result<Self> {
        Self::load_files(config.as_slice(), flags)
    }

    /// With one more file, whose preset no variable overrides.
    pub(crate) fn load_arm(config: Option<&Path>, arm: &Path, flags: Overrides) -> Result<Self> {
        let (own, _) = parse(&input::read_file(arm)?, arm)?;
        ensure!(
            own.prices.is_none(),
            "`prices` is for all arms: move it to --config"
        );
        let files: Vec<_> = config.into_iter().chain([arm]).collect();
        Self::load_files(
            &files,
            Overrides {
                preset: own.preset,
                ..flags
            },
        )
    }

    fn load_files(named: &[&Path], flags: Overrides) -> Result<Self> {
        let user_file = etcetera::choose_base_strategy()
            .ok()
            .map(|folders| folders.config_dir().join("dsh-mimic/config.toml"));
        // With a relative HOME, it would be a file in the working folder.
        let user_file = user_file.filter(|file| file.is_absolute() && file.exists());
        let files: Vec<_> = user_file
            .into_iter()
            .chain(named.iter().map(PathBuf::from))
            .collect();

        let (mut chosen, mut policy) = (Overrides::default(), Table::new());
        for file in &files {
            let (own, of_policy) = parse(&input::read_file(file)?, file)
                .with_context(|| file.display().to_string())?;
            chosen = own.over(chosen);
            policy.extend(of_policy);
        }
        let mut variables = Variables::from_env();
        let policy = variables.apply_to(&policy.try_into()?)?;
        let has_own_targets = serde_json::to_value(&policy)?.get("targets").is_some();
        for (_, with_key) in variables.read::<Overrides>()? {
            chosen = with_key.over(chosen);
        }
        variables.deny_unknown()?;
        let chosen = flags.over(chosen);
        let endpoint = match (&chosen.upstream, chosen.provider) {
            (None, provider) => {
                Endpoint::of(provider.unwrap_or(DEFAULT_PROVIDER)).context("set --upstream")?
            }
            (Some(url), provider) => {
                let endpoint = Endpoint::at(url).context("upstream")?;
                let (by_host, named) =
                    (endpoint.provider(), provider.unwrap_or(endpoint.provider()));
                // The two may come from different sources, and one's key must not go to the other.
                ensure!(
                    by_host == named || [by_host, named].contains(&Provider::Custom),
                    "the provider is {named}, but the upstream is {by_host}'s"
                );
                endpoint.with_provider(named)
            }
        };
        let mut policy = policy.with_preset(chosen.preset.unwrap_or_default());
        if let Some(effort) = chosen.effort {
            policy = policy.with_effort(effort);
        }
        Ok(Self {
            policy,
            endpoint,
            chosen,
            files,
            has_own_targets,
        })
    }

    /// Makes these models the targets, unless the user has set those.
    pub(crate) fn target_by_default(&mut self, models: [&str; 2]) -> Result<()> {
        if !self.has_own_targets {
            let provider = self.endpoint.provider();
            let patterns = models.map(|model| format!("{provider}/{}", globset::escape(model)));
            self.policy = self.policy.clone().with_targets(patterns)?;
        }
        Ok(())
    }

    pub(crate) fn prices(&self) -> PriceList {
        self.chosen.prices.clone().unwrap_or_default()
    }

    /// No other provider has hosts to choose from.
    pub(crate) fn openrouter_host(&self) -> Option<&str> {
        let host = self.chosen.openrouter_host.as_deref();
        host.filter(|_| self.endpoint.provider() == Provider::OpenRouter)
    }

    pub(crate) fn listen(&self) -> &str {
        self.chosen.listen.as_deref().unwrap_or(DEFAULT_LISTEN)
    }

    pub(crate) fn body_budget_mib(&self) -> u32 {
        let chosen = self.chosen.body_budget_mib;
        chosen.map_or(DEFAULT_BODY_BUDGET_MIB, NonZeroU32::get)
    }

    pub(crate) fn body_wait(&self) -> Duration {
        let chosen = self.chosen.body_wait_seconds;
        Duration::from_secs(chosen.unwrap_or(DEFAULT_BODY_WAIT_SECONDS).into())
    }

    pub(crate) fn caller_timeout(&self) -> Duration {
        let chosen = self.chosen.caller_timeout_seconds;
        let seconds = chosen.map_or(DEFAULT_CALLER_TIMEOUT_SECONDS, NonZeroU32::get);
        Duration::from_secs(seconds.into())
    }

    /// The upstream without its query, which may hold a key.
    pub(crate) fn shown_upstream(&self) -> &str {
        let url = self
            .chosen
            .upstream
            .as_deref()
            .or(self.endpoint.provider().base_url());
        url.and_then(|url| url.split('?').next())
            .unwrap_or_default()
    }

    /// What is in force, as a settings file.
    pub(crate) fn to_toml(&self) -> Result<String> {
        let mut table = Table::try_from(Overrides {
            listen: Some(self.listen().into()),
            allow_remote: Some(self.chosen.allow_remote == Some(true)),
            upstream: self
                .chosen
                .upstream
                .as_ref()
                .map(|_| self.shown_upstream().into()),
            ..self.chosen.clone()
        })?;
        table.extend(Table::try_from(
            self.policy.clone().with_explicit_defaults(),
        )?);
        let mut notes: String = self
            .files
            .iter()
            .map(|file| format!("# Read {file:?}\n"))
            .collect();
        // As settings, what one of these implies would outlive a change of the other.
        let (provider, upstream) = (self.endpoint.provider(), self.shown_upstream());
        notes += &format!("# Requests go to {upstream}, as provider {provider}.\n");
        notes += &format!(
            "# Bodies in flight get {} MiB and wait {:?} for it. An idle caller gets {:?}.\n",
            self.body_budget_mib(),
            self.body_wait(),
            self.caller_timeout(),
        );
        if self.chosen.preset.is_none() {
            table.remove("preset");
            notes += "# No preset is set: the default is everyday.\n";
        }
        if self
            .chosen
            .upstream
            .as_ref()
            .is_some_and(|url| url.contains('?'))
        {
            notes += "# The upstream's query is not shown.\n";
        }
        Ok(format!("{notes}{table}"))
    }
}

/// A file's own settings, and those that are the policy's.
fn parse(bytes: &[u8], file: &Path) -> Result<(Overrides, Table)> {
    let mut table: Table = toml::from_slice(bytes)?;
    let mut own: Overrides = table.clone().try_into()?;
    own.journal = own
        .journal
        .map(|journal| file.with_file_name("").join(journal));
    table.retain(|key, _| !Overrides::KEYS.contains(&key));
    table.clone().try_into::<Policy>().map_err(|error| {
        let message = error.to_string();
        let is_top_level = message.starts_with("unknown field") && message.contains("`preset`");
        let own_keys = if is_top_level {
            let keys = Overrides::KEYS.iter().map(|key| format!(", `{key}`"));
            keys.filter(|key| !message.contains(&key[2..])).collect()
        } else {
            String::new()
        };
        anyhow!("{}{own_keys}", message.trim_end())
    })?;
    Ok((own, table))
}
