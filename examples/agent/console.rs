//! What the person at the terminal sees and is asked.

use std::io::{self, Write};

use anyhow::{Result, bail};
use bytes::Bytes;
use dsh_mimic::{
    Decision,
    agent::{End, Event, Events},
    client,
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

pub(crate) async fn show_task(mut events: Events<'_>) -> Result<()> {
    let mut open_label = "";
    while let Some(event) = events.try_next().await? {
        match event {
            Event::Model(client::Event::Reasoning(text)) => {
                show("thinking: ", &text, &mut open_label)?
            }
            Event::Model(client::Event::Text(text)) => show("assistant: ", &text, &mut open_label)?,
            Event::Model(client::Event::Done(reply)) => {
                show("", "", &mut open_label)?;
                if reply.has_leaked_markup() {
                    println!("warning: the text holds tool markup, which is not run");
                }
            }
            Event::CallStarted(call) => println!("call: {} {}", call.name(), call.arguments()),
            Event::CallFinished(_, output) => println!("{}", output.text()),
            Event::Shortened => println!("The history was too long, so its older half is dropped."),
            Event::Done(outcome) if outcome.end() == End::StepLimit => {
                bail!("stopped after {} replies", outcome.steps())
            }
            _ => {}
        }
    }
    Ok(())
}

/// Goes on with the open line, or starts one under a new label.
fn show(label: &'static str, text: &str, open_label: &mut &str) -> io::Result<()> {
    if label != *open_label {
        print!("{}{label}", if open_label.is_empty() { "" } else { "\n" });
        *open_label = label;
    }
    print!("{text}");
    io::stdout().flush()
}

/// The next line typed, or `None` at the end of input.
pub(crate) async fn ask(prompt: &str) -> Option<String> {
    print!("{prompt}");
    io::stdout().flush().ok()?;
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    Some(line.ok()??.ok()?.trim().to_owned())
}

pub(crate) async fn confirm(question: String) -> bool {
    let answer = ask(&format!("{question} [y/N] ")).await.unwrap_or_default();
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}
