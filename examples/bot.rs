//! A chat bot that serves several conversations at once and keeps each in a file.
//!
//! It has no shell. It opts in to the bootstrap all the same, and declines the first call.

use std::{io::ErrorKind, path::Path};

use anyhow::{Context, Result, bail};
use dsh_mimic::{
    MimicLayer, Policy, Provider,
    client::{Chat, Client, Message, Options},
    provider::Endpoint,
};
use dsh_mimic_mock::{MockProvider, MockReply, RecordedRequest};
use futures_util::future::try_join_all;

const DECLINED: &str = "Tools are not available in this chat. Answer from what you know.";

#[tokio::main]
async fn main() -> Result<()> {
    println!("The model's replies are scripted by a mock.");
    let mock = MockProvider::builder()
        .with_responder(scripted)
        .start()
        .await?;
    let client = Client::builder(Endpoint::at(mock.url())?.with_provider(Provider::DeepSeek))
        .with_mimic(MimicLayer::new(Policy::default().with_any_catalog(true)))
        .build()?;
    let store = tempfile::tempdir()?;

    // Nothing stays in memory between messages, so the process could restart at any point here.
    for text in ["Hello.", "Still there?"] {
        let rooms = ["room-1", "room-2", "room-3"];
        try_join_all(rooms.map(|room| answer(&client, store.path(), room, text))).await?;
    }
    Ok(())
}

async fn answer(client: &Client, store: &Path, room: &str, text: &str) -> Result<()> {
    let file = store.join(room).with_extension("json");
    let mut chat: Chat = match tokio::fs::read_to_string(&file).await {
        Ok(saved) => saved.parse().with_context(|| file.display().to_string())?,
        Err(error) if error.kind() == ErrorKind::NotFound => Chat::new(),
        Err(error) => return Err(error.into()),
    };
    let options = Options::new("deepseek-v4-pro");
    let mut input = vec![Message::user(text)];
    for _ in 0..3 {
        let reply = chat.send(client, &options, &input).await?;
        let action = reply.decision().action();
        if reply.tool_calls().is_empty() {
            println!("{room} [{action}] {}", reply.text());
            // Renamed into place, so that a crash never leaves half a file.
            let staged = file.with_extension("tmp");
            tokio::fs::write(&staged, serde_json::to_vec(&chat)?).await?;
            return Ok(tokio::fs::rename(staged, file).await?);
        }
        println!(
            "{room} [{action}] declines a call to {}",
            reply.tool_calls()[0].name()
        );
        input = reply
            .tool_calls()
            .iter()
            .map(|call| Message::tool_result(call.id(), DECLINED))
            .collect();
    }
    bail!("the model keeps calling tools")
}

fn scripted(request: &RecordedRequest) -> MockReply {
    if request.tool_names().is_empty() {
        let count = request.json()["messages"].as_array().map_or(0, Vec::len);
        MockReply::text(format!("I can see {count} messages."))
    } else {
        MockReply::tool_call("bash", r#"{"command":"ls"}"#)
            .with_reasoning("We need to look around.")
    }
}
