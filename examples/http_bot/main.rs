//! A bot over HTTP. It streams events, keeps its chats in SQLite, gives each a shell, and has a person
//! approve every command.
//!
//! `cargo run --example http_bot` talks to itself once. With `-- 127.0.0.1:3000 FOLDER` it serves, on
//! DeepSeek if `DEEPSEEK_API_KEY` is set, and else on a mock. It has no login, so keep it on loopback.
//! Several copies can serve one folder.

mod demo;
mod routes;
mod store;

use std::{env, fs, path::PathBuf};

use anyhow::Result;
use dsh_mimic::{
    Provider,
    agent::{Agent, drop_old_turns},
    client::{Client, Options},
    provider::Endpoint,
    tools::{Approval, LocalWorkspace, Shell, Toolbox},
};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<()> {
    let (address, scratch) = (env::args().nth(1), tempfile::tempdir()?);
    let folder = env::args_os()
        .nth(2)
        .map_or(scratch.path().into(), PathBuf::from);
    let work = folder.join("work");
    fs::create_dir_all(&work)?;
    let chats = store::Store::open(&folder.join("chats.db"))?;

    let mock = demo::model().await?;
    let endpoint = if address.is_some() && env::var_os("DEEPSEEK_API_KEY").is_some() {
        Endpoint::of(Provider::DeepSeek)?.with_key_from_env()?
    } else {
        println!("The model's replies are scripted by a mock. The shell really runs.");
        Endpoint::at(mock.url())?
    };
    let client = Client::builder(endpoint).build()?;
    let workspace = LocalWorkspace::open(work)?;
    let toolbox = Toolbox::new()
        .with_tool(Shell::new(workspace))?
        .with_review(async |_| Approval::Wait);
    let agent = Agent::new(client, Options::new("deepseek-v4-pro"), toolbox)
        .with_system_prompt("You help with this machine. A person approves each of your commands.")
        .with_shortener(drop_old_turns);

    let listener = TcpListener::bind(address.as_deref().unwrap_or("127.0.0.1:0")).await?;
    let url = format!("http://{}", listener.local_addr()?);
    println!("Try: curl -N {url}/chats/ann/messages -H 'x-bot: 1' -d 'Where are you?'");
    // Returning drops the shells, which ends their processes.
    tokio::select! {
        served = axum::serve(listener, routes::router(agent, chats)) => Ok(served?),
        talked = demo::talk(&url), if address.is_none() => talked,
        _ = tokio::signal::ctrl_c() => Ok(()),
    }
}
