//! A scripted model, and a user who asks it one thing.

use anyhow::{Context, Result, ensure};
use dsh_mimic_mock::{MockProvider, MockReply, RecordedRequest};
use serde_json::Value;

/// It answers each message with a command, and each result with that result.
pub(crate) async fn model() -> std::io::Result<MockProvider> {
    let reply = |request: &RecordedRequest| {
        let body = request.json();
        match body["messages"].as_array().and_then(|all| all.last()) {
            Some(last) if last["role"] == "tool" => {
                MockReply::text(format!("The shell says {}.", last["content"]))
            }
            _ => MockReply::tool_call("bash", r#"{"command":"basename $PWD"}"#),
        }
    };
    MockProvider::builder().with_responder(reply).start().await
}

pub(crate) async fn talk(url: &str) -> Result<()> {
    let end = post(format!("{url}/chats/ann/messages"), "Where are you?").await?;
    let id = end["waiting_call"]["id"]
        .as_str()
        .context("no call waits")?;
    let end = post(format!("{url}/chats/ann/calls/{id}"), "allow").await?;
    ensure!(
        end["text"] == r#"The shell says "work"."#,
        "the command did not run"
    );
    Ok(())
}

/// Prints the events, and gives the last.
async fn post(url: String, body: &'static str) -> Result<Value> {
    println!("\nPOST {url}: {body}");
    let request = reqwest::Client::builder().no_proxy().build()?.post(url);
    let events = request
        .header("x-bot", "1")
        .body(body)
        .send()
        .await?
        .text()
        .await?;
    let mut last = "";
    for event in events
        .lines()
        .filter_map(|line| line.strip_prefix("data: "))
    {
        println!("{event}");
        last = event;
    }
    Ok(last.parse()?)
}
