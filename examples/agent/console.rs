//! What the person at the terminal sees and is asked.

use std::io::{self, Write};

use anyhow::{Result, bail};
use bytes::Bytes;
use dsh_mimic::{
    Decision,
    client::{Event, Reply, ReplyStream},
};
use futures_util::TryStreamExt;
use serde_json::Value;

/// Prints the stage and the tool names of a request, from the bytes that really go out.
pub(crate) fn show_request(request: http::Request<Bytes>) -> http::Request<Bytes> {
    let body: Value = serde_json::from_slice(request.body()).unwrap_or_default();
    let tools = body["tools"].as_array().into_iter().flatten();
    let names: Vec<_> = tools
        .filter_map(|tool| tool["function"]["name"].as_str())
        .collect();
    if let Some(decision) = request.extensions().get::<Decision>() {
        let stage = decision.stage().map_or("none", |stage| stage.as_str());
        println!(
            "\n[request] stage: {stage} ({}); tools: {}",
            decision.reason(),
            names.join(", ")
        );
    }
    request
}

pub(crate) async fn show_reply(mut events: ReplyStream<'_>) -> Result<Reply> {
    let mut shown_label = "";
    while let Some(event) = events.try_next().await? {
        let (label, text) = match event {
            Event::Reasoning(text) => ("thinking: ", text),
            Event::Text(text) => ("assistant: ", text),
            Event::Done(reply) => {
                if !shown_label.is_empty() {
                    println!();
                }
                if reply.has_leaked_markup() {
                    println!("warning: the text holds tool markup, which is not run");
                }
                return Ok(*reply);
            }
            _ => continue,
        };
        if label != shown_label {
            print!("{}{label}", if shown_label.is_empty() { "" } else { "\n" });
            shown_label = label;
        }
        print!("{text}");
        io::stdout().flush()?;
    }
    bail!("the stream ended with no reply")
}

/// The next line typed, or `None` at the end of input.
pub(crate) async fn ask(prompt: &str) -> Option<String> {
    print!("{prompt}");
    io::stdout().flush().ok()?;
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    Some(line.ok()??.ok()?.trim().to_owned())
}

pub(crate) async fn confirm(question: &str) -> bool {
    let answer = ask(&format!("{question} [y/N] ")).await.unwrap_or_default();
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}
