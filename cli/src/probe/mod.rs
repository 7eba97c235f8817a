//! `dsh-mimic probe`: measures how presets change the reasoning of a first reply.
//!
//! `experiment` sends `prompts` under each preset, one `trial` for each request. `class` sorts the
//! replies, and `report` prints the shares with their `statistics`.

mod class;
mod experiment;
mod prompts;
mod report;
mod statistics;
mod trial;

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use dsh_mimic::{Effort, Preset, Provider};
use experiment::Probe;
use indicatif::ProgressBar;

use crate::{
    exit::Exit,
    input, note,
    proxy::{FIRST_HOST, HostPin, Upstream},
    rewrite::Format,
    settings::{Overrides, Settings, provider_help},
    signals::{Signal, Signals},
};

/// DeepSeek may queue a request for 15 minutes.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Requests for each preset
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    trials: u32,
    /// The presets to compare. The last is the baseline, and one alone is compared with native
    #[arg(
        long = "preset",
        value_name = "NAME,…",
        value_delimiter = ',',
        default_value = "mimic,native"
    )]
    presets: Vec<Preset>,
    /// A chat completions request of your agent's, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    /// The model of the built-in requests [default: the provider's id for V4 Pro]
    #[arg(long, conflicts_with = "request")]
    model: Option<String>,
    /// low, high or max [default: the request's own]
    #[arg(long, value_name = "LEVEL")]
    effort: Option<Effort>,
    /// The base URL [default: the provider's]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    #[arg(long, value_name = "NAME", help = provider_help())]
    provider: Option<Provider>,
    /// The variable that holds the key [default: the provider's; none for custom]
    #[arg(long, value_name = "NAME")]
    key_variable: Option<String>,
    /// Spend tokens without asking
    #[arg(long)]
    yes: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Flags {
    pub(crate) fn overrides(&self) -> Overrides {
        Overrides {
            upstream: self.upstream.clone(),
            provider: self.provider,
            effort: self.effort,
            ..Overrides::default()
        }
    }
}

pub(crate) async fn run(settings: &Settings, flags: &Flags) -> Result<Exit> {
    let mut presets = flags.presets.clone();
    if presets.len() == 1 {
        presets.push(Preset::Native);
    }
    let mut probe = prepare(settings, flags, &presets)?;
    let upstream = Upstream::new(&settings.endpoint)?.with_timeout(TRIAL_TIMEOUT);
    let is_routed = settings.endpoint.provider() == Provider::OpenRouter;
    let pin = is_routed.then(|| HostPin::new(settings.openrouter_host().unwrap_or(FIRST_HOST)));
    let total = u64::from(flags.trials) * presets.len() as u64;
    if !flags.yes {
        let variable = flags
            .key_variable
            .as_deref()
            .or(settings.endpoint.provider().key_variable());
        let key = variable.map_or("no key".into(), |name| format!("the key in {name}"));
        note(format_args!(
            "This sends {total} requests to {} with {key}, and may cost money. Go on? [y/N]",
            settings.shown_upstream()
        ));
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
            "nothing was sent; answer y, or pass --yes"
        );
    }

    let mut interrupts = Signals::catch(&[Signal::Interrupt])?;
    let progress = ProgressBar::new(total);
    let mut done = 0;
    let trials = async {
        while done < total && probe.refusal().is_none() {
            progress.tick();
            probe.run_trial(&upstream, pin.as_ref()).await?;
            done += 1;
            progress.set_position(done);
        }
        anyhow::Ok(())
    };
    let is_interrupted = tokio::select! {
        biased;
        _ = interrupts.next() => true,
        ended = trials => ended.map(|()| false)?,
    };
    progress.finish_and_clear();

    let report = probe.report();
    if flags.json {
        let mut json = serde_json::to_value(report)?;
        json["interrupted"] = is_interrupted.into();
        writeln!(io::stdout(), "{json:#}")?;
    } else {
        write!(io::stdout(), "{report}")?;
    }
    if is_interrupted {
        note(format_args!("Interrupted after {done} of {total} trials."));
        return Ok(Exit::INTERRUPTED);
    }
    if let Some(said) = probe.refusal() {
        let said = said.replace(char::is_control, " ");
        bail!("stopped after {done} of {total} trials; check the key and its balance: {said}");
    }
    ensure!(report.classified() > 0, "every trial failed");
    Ok(Exit::SUCCESS)
}

fn prepare(settings: &Settings, flags: &Flags, presets: &[Preset]) -> Result<Probe> {
    let endpoint = settings.endpoint.clone();
    let endpoint = match &flags.key_variable {
        Some(name) => endpoint.with_key(
            std::env::var(name)
                .ok()
                .with_context(|| format!("no key: set {name}"))?,
        )?,
        None => endpoint.with_key_from_env()?,
    };
    // Whoever probes a model means to try the bootstrap on it.
    let policy = settings.policy.clone().with_targets(["*"])?;
    let policies = presets
        .iter()
        .map(|&preset| policy.clone().with_preset(preset));
    let Some(path) = &flags.request else {
        let model = flags.model.as_deref();
        let model = model.unwrap_or(endpoint.provider().default_model());
        return Probe::new(endpoint, policies, prompts::requests(model))
            .context("the built-in request");
    };
    let body = input::read_file(path)?;
    let format = Format::of(&body);
    ensure!(
        format == Format::Chat,
        "{}: the probe takes chat completions, not {}",
        path.display(),
        format.name()
    );
    Probe::new(endpoint, policies, [body]).with_context(|| path.display().to_string())
}
