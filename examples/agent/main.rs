//! A small coding agent. With no flag it runs against a scripted mock and needs no key.

mod console;
mod count_lines;
mod demo;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use dsh_mimic::{
    MimicLayer, Policy, Provider,
    client::{Chat, Client, Message, Options},
    provider::Endpoint,
    tools::{Editor, Guard, LocalWorkspace, Shell, Toolbox},
};
use tower::util::MapRequestLayer;

const RULES: &str = "You are a careful coding agent. Run the project's check before you finish.";
const MAX_REQUESTS_A_TASK: usize = 40;

#[derive(Parser)]
struct Flags {
    /// Use a real provider: deepseek, opencode-go or openrouter. Its key comes from its variable
    #[arg(long)]
    provider: Option<Provider>,
    /// Use a real server at this address
    #[arg(long)]
    base_url: Option<String>,
    #[arg(long, default_value = "deepseek-v4-pro")]
    model: String,
    /// Work in this folder, and not on a sample project in a temporary one
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Run a real model's commands without asking
    #[arg(long)]
    yes: bool,
    /// What to ask, one turn each
    tasks: Vec<String>,
}

impl Flags {
    fn real_endpoint(&self) -> Result<Option<Endpoint>> {
        let endpoint = match (&self.base_url, self.provider) {
            (None, None) => return Ok(None),
            (None, Some(provider)) => Endpoint::of(provider)?,
            (Some(url), None) => Endpoint::at(url)?,
            (Some(url), Some(provider)) => Endpoint::at(url)?.with_provider(provider),
        };
        Ok(Some(endpoint.with_key_from_env()?))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let flags = Flags::parse();
    let sample = demo::broken_project()?;
    let root = flags
        .dir
        .as_deref()
        .unwrap_or(sample.path())
        .canonicalize()?;

    let (endpoint, mock) = match flags.real_endpoint()? {
        Some(endpoint) => (endpoint, None),
        None if flags.dir.is_some() => bail!("--dir needs --provider or --base-url"),
        None => {
            println!("The model's replies are scripted by a mock. The tools really run.");
            let mock = demo::mock(&root).await?;
            (
                Endpoint::at(mock.url())?.with_provider(Provider::DeepSeek),
                Some(mock),
            )
        }
    };
    println!("Working in {}", root.display());

    let workspace = LocalWorkspace::open(&root)?;
    let mut toolbox = Toolbox::new()
        .with_tool(Shell::new(workspace.clone()).with_guard(Guard::strict().with_env()?))?
        .with_tool(Editor::new(workspace))?
        .with_tool(count_lines::CountLines(root.clone()))?;
    if mock.is_none() && !flags.yes {
        toolbox = toolbox.with_approval(|_| console::confirm("Run it?"));
    }
    let options = Options::new(&flags.model).with_tools(toolbox.catalog());
    let client = Client::builder(endpoint)
        .with_mimic(MimicLayer::new(Policy::default()))
        .with_layer(MapRequestLayer::new(console::show_request))
        .build()?;
    let mut chat = Chat::new();
    chat.messages_mut().push(Message::system(RULES));

    let default_tasks = demo::TASKS.map(String::from).to_vec();
    for task in if flags.tasks.is_empty() {
        default_tasks
    } else {
        flags.tasks
    } {
        println!("\n> {task}");
        let mut input = vec![Message::user(task)];
        for _ in 0..MAX_REQUESTS_A_TASK {
            let reply = console::show_reply(chat.stream(&client, &options, input)).await?;
            input = Vec::new();
            for call in reply.tool_calls() {
                println!("call: {} {}", call.name(), call.arguments());
                for output in toolbox.run(std::slice::from_ref(call)).await {
                    println!("{}", output.text());
                    input.push(Message::tool_result(call.id(), output.text()));
                }
            }
            if input.is_empty() {
                break;
            }
        }
        if !input.is_empty() {
            bail!("stopped after {MAX_REQUESTS_A_TASK} requests");
        }
    }
    if mock.is_some() {
        ensure!(demo::is_repaired(&root)?, "the check still fails");
        println!("\nThe check passes.");
    }
    Ok(())
}
