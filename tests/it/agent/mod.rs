//! The agent loop against the strict mock.

mod approvals;
mod budgets;
mod context;
mod copies;
mod http_bot;
mod prompts;
mod restarts;
mod reviews;
mod showing;
#[cfg(feature = "shell")]
mod stops;
mod tasks;
mod tooling;

use std::sync::{Arc, Mutex};

use dsh_mimic::{
    agent::{Agent, End, Event},
    client::{Chat, Message, Options, Role},
    tools::{self, Toolbox},
};
use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::TryStreamExt;
use serde_json::json;

use crate::{client::builder, support::MODEL};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Bash {
    command: String,
}

/// A `bash` that notes its commands, and never ends on `hang`.
fn toolbox() -> (Toolbox, Arc<Mutex<Vec<String>>>) {
    let ran = Arc::<Mutex<Vec<String>>>::default();
    let notes = ran.clone();
    let bash = tools::from_fn("bash", "", move |Bash { command }| {
        notes.lock().unwrap().push(command.clone());
        async move {
            if command == "hang" {
                std::future::pending::<()>().await;
            }
            format!("ran {command}")
        }
    });
    (Toolbox::new().with_tool(bash).unwrap(), ran)
}

fn agent(mock: &MockProvider, toolbox: Toolbox) -> Agent {
    Agent::new(builder(mock).build().unwrap(), Options::new(MODEL), toolbox)
}

async fn always(reply: MockReply) -> MockProvider {
    let mock = MockProvider::builder().with_responder(move |_| reply.clone());
    mock.start().await.unwrap()
}

fn calling(commands: &[impl AsRef<str>]) -> MockReply {
    let start = MockReply::empty().with_reasoning("We need to.");
    commands.iter().fold(start, |reply, command| {
        reply.with_tool_call("bash", json!({"command": command.as_ref()}).to_string())
    })
}

/// A file for a chat, in a folder that lasts as long as the first of the pair.
fn chat_file() -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("chat.json");
    (folder, file)
}

fn texts(chat: &Chat, role: Role) -> Vec<String> {
    let messages = chat.messages().iter().filter(|it| it.role() == role);
    messages.map(|it| it.text().into()).collect()
}
