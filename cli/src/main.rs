//! The `dsh-mimic` command. It uses only the library's public API.

// What only `eval` uses is checked on Unix.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod completions;
#[cfg(unix)]
mod eval;
mod exactness;
mod exit;
mod input;
mod launch;
mod log;
mod prices;
mod probe;
mod proxy;
mod report;
mod results;
mod rewrite;
mod run;
mod serve;
mod set;
mod settings;
mod signals;
mod stats;
mod status;
mod variables;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use clap::{
    CommandFactory, Parser, Subcommand,
    error::{ContextKind, ContextValue},
};
use exit::Exit;
use settings::{Overrides, Settings};

const NO_TLS: &str =
    "can't set up TLS (install the system's CA certificates, or set SSL_CERT_FILE)";

/// Sends an agent's first DeepSeek request in the Minimal shape, and shows whether that matters
#[derive(Parser)]
#[command(name = "dsh-mimic", version)]
struct Cli {
    /// A TOML file of settings, over the user's config file and under variables and flags
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start an agent on DeepSeek, through a proxy of its own
    Run(run::Flags),
    /// Run a streaming proxy that bootstraps any agent's conversations
    Serve(Overrides),
    /// Print one line on the run that this command is inside, or on a proxy, for a status bar
    Status(status::Flags),
    /// Switch the run that this command is inside off or on, or change its effort
    Set(set::Flags),
    /// Compare presets on your own tasks, with your own agent. It spends tokens
    #[cfg(unix)]
    Eval(eval::Flags),
    /// Compare presets on your own tasks. On Windows it needs WSL
    #[cfg(not(unix))]
    Eval {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
        _arguments: Vec<std::ffi::OsString>,
    },
    /// Show what an eval found: passes, cost, and how sure the difference is
    Report(report::Flags),
    /// Print the bytes that the request on stdin would be sent as. Nothing is sent
    Rewrite(rewrite::Flags),
    /// Count the reasoning phrases, tools and tokens in journals or Pi's logs
    Stats(stats::Flags),
    /// Compare presets by how the first reasoning opens. It spends tokens
    Probe(probe::Flags),
    /// Print the settings in force
    Config(Overrides),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() {
    let cli = Cli::try_parse().unwrap_or_else(|error| suggest_run(error).exit());
    // While an agent runs, the screen is its own.
    let log = match cli.command {
        Command::Run(_) => log::Log::held(),
        _ => log::Log::live(),
    };
    let Exit(code) = run(cli).unwrap_or_else(|error| {
        // A reader such as `head` has all that it wants.
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return Exit::SUCCESS;
        }
        note(format_args!("error: {error:#}"));
        Exit::FAILURE
    });
    drop(log);
    std::process::exit(code)
}

/// Answers an agent's name, given in place of a subcommand, with the command that starts it.
fn suggest_run(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && launch::LAUNCHERS.iter().any(|agent| agent.program == word)
    {
        let tip = format!("to start {word} on DeepSeek, use 'dsh-mimic run -- {word}'");
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}

#[tokio::main]
async fn run(cli: Cli) -> Result<Exit> {
    if matches!(cli.command, Command::Run(_) | Command::Serve(_)) {
        log::start_queue()?;
    }
    let load = |flags| Settings::load(cli.config.as_deref(), flags);
    match cli.command {
        Command::Run(flags) => return run::run(load(flags.overrides())?, flags).await,
        Command::Serve(flags) => serve::run(load(flags)?).await?,
        Command::Status(flags) => status::run(&flags).await?,
        Command::Set(flags) => set::run(&flags).await?,
        #[cfg(unix)]
        Command::Eval(flags) => return eval::run(cli.config.as_deref(), flags).await,
        #[cfg(not(unix))]
        Command::Eval { .. } => anyhow::bail!(
            "on Windows, eval needs WSL: its tests are bash scripts. Install dsh-mimic inside WSL, and run it there"
        ),
        Command::Report(flags) => report::run(&flags, &load(Overrides::default())?.prices())?,
        Command::Rewrite(flags) => rewrite::run(&load(flags.overrides())?, &flags).await?,
        Command::Stats(flags) => stats::run(&flags)?,
        Command::Probe(flags) => return probe::run(&load(flags.overrides())?, &flags).await,
        Command::Config(flags) => write!(io::stdout(), "{}", load(flags)?.to_toml()?)?,
        Command::Completions { shell } => write!(
            io::stdout(),
            "{}",
            completions::script(shell, Cli::command())
        )?,
    }
    Ok(Exit::SUCCESS)
}

/// A line on stderr, in one write. Unlike `eprintln!`, it can't panic when nobody is reading.
fn note(line: impl std::fmt::Display) {
    log::write(format!("{line}\n").as_bytes());
}
