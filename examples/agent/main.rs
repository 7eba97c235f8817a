//! A small coding agent. With no flag it runs against a scripted mock and needs no key.

mod console;
mod count_lines;
mod demo;
mod session;

use std::{env, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use dsh_mimic::{
    Policy, Preset, Provider,
    provider::Endpoint,
    tools::{Editor, Guard, LocalWorkspace, Shell, Toolbox, Workspace},
};
use session::Session;

#[derive(Parser)]
struct Flags {
    /// Use a real provider: deepseek, opencode-go or openrouter. Its key comes from its variable
    #[arg(long)]
    provider: Option<Provider>,
    /// Use a real server at this address
    #[arg(long)]
    base_url: Option<String>,
    /// Run under `dsh-mimic run` or `eval`, whose proxy does the bootstrap
    #[arg(long, conflicts_with_all = ["provider", "base_url"])]
    proxied: bool,
    #[arg(long, default_value = "deepseek-v4-pro")]
    model: String,
    /// How the first request is sent, and what returns after it
    #[arg(long, default_value_t, conflicts_with = "proxied")]
    preset: Preset,
    /// Work in this folder, and not on a sample project in a temporary one
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Run a real model's commands without asking
    #[arg(long)]
    yes: bool,
    /// Type tasks, /status and /preset NAME at a prompt
    #[arg(long, short, conflicts_with = "tasks")]
    interactive: bool,
    /// What to ask, one turn each
    tasks: Vec<String>,
}

impl Flags {
    fn real_endpoint(&self) -> Result<Option<Endpoint>> {
        if self.proxied {
            let url = env::var("OPENAI_BASE_URL").context("OPENAI_BASE_URL")?;
            return Ok(Some(Endpoint::at(&url)?));
        }
        let endpoint = match (&self.base_url, self.provider) {
            (None, None) => return Ok(None),
            (None, Some(provider)) => Endpoint::of(provider)?,
            (Some(url), None) => Endpoint::at(url)?,
            (Some(url), Some(provider)) => Endpoint::at(url)?.with_provider(provider),
        };
        Ok(Some(endpoint.with_key_from_env()?))
    }
}

fn main() -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = run(Flags::parse()) => outcome,
            _ = tokio::signal::ctrl_c() => bail!("interrupted"),
        }
    });
    // A thread may still be waiting for a line of input.
    runtime.shutdown_background();
    outcome
}

async fn run(flags: Flags) -> Result<()> {
    let sample = demo::broken_project()?;
    let root = flags.dir.as_deref().unwrap_or(sample.path());
    let workspace = LocalWorkspace::open(root)?;
    let root = workspace.root().to_owned();
    let has_bash = workspace.has_program("bash");
    if !has_bash {
        println!(
            "There is no bash, so there is no shell and no bootstrap. On Windows, install Git Bash."
        );
    }

    let (endpoint, mock) = match flags.real_endpoint()? {
        Some(endpoint) => (endpoint, None),
        None if flags.dir.is_some() => bail!("--dir needs --provider, --base-url or --proxied"),
        None => {
            println!("The model's replies are scripted by a mock. The tools really run.");
            let mock = demo::mock(&root, has_bash).await?;
            (
                Endpoint::at(mock.url())?.with_provider(Provider::DeepSeek),
                Some(mock),
            )
        }
    };
    println!("Working in {}", root.display());

    let start = |policy| {
        let mut toolbox = Toolbox::new();
        if has_bash {
            let shell = Shell::new(workspace.clone()).with_guard(Guard::strict().with_env()?);
            toolbox = toolbox.with_tool(shell)?;
        }
        toolbox = toolbox
            .with_tool(Editor::new(workspace.clone()))?
            .with_tool(count_lines::CountLines(root.clone()))?;
        if mock.is_none() && !flags.yes {
            toolbox = toolbox.with_approval(|call| {
                console::confirm(format!("Run {} {}?", call.name(), call.arguments()))
            });
        }
        Session::new(endpoint.clone(), &flags.model, policy, toolbox)
    };
    let policy = if flags.proxied {
        Policy::new(Preset::Native)
    } else {
        Policy::new(flags.preset)
    };
    if flags.interactive {
        return interact(policy, start).await;
    }

    let mut session = start(policy)?;
    let tasks: Vec<_> = flags.tasks.iter().map(String::as_str).collect();
    for task in if tasks.is_empty() {
        &demo::TASKS[..]
    } else {
        &tasks
    } {
        println!("\n> {task}");
        session.work_on(task).await?;
    }
    if mock.is_some() {
        ensure!(demo::is_repaired(&root)?, "the project is still broken");
        println!("\nThe project is repaired.");
    }
    Ok(())
}

async fn interact(mut policy: Policy, start: impl Fn(Policy) -> Result<Session>) -> Result<()> {
    const HELP: &str = "Type a task, /status, /preset NAME or /quit.";
    println!("{HELP}");
    let mut session = start(policy.clone())?;
    while let Some(line) = console::ask("\n> ").await {
        match line.split_once(' ').unwrap_or((&line, "")) {
            ("", _) => {}
            ("/quit", _) => break,
            ("/status", _) => {
                let (conversation, count) =
                    (session.chat.conversation(), session.chat.messages().len());
                let (preset, stage, id) =
                    (policy.preset(), conversation.stage(), conversation.id());
                println!("preset: {preset}; stage: {stage}; messages: {count}; conversation: {id}");
            }
            // A conversation can't change its first request, so a new preset needs a new one.
            ("/preset", name) => match name.parse() {
                Ok(preset) => {
                    policy = policy.with_preset(preset);
                    session = start(policy.clone())?;
                    println!("Started a new conversation under {preset}.");
                }
                Err(error) => println!("{error}"),
            },
            (command, _) if command.starts_with('/') => println!("{HELP}"),
            _ => {
                if let Err(error) = session.work_on(&line).await {
                    println!("error: {error:#}");
                }
            }
        }
    }
    Ok(())
}
