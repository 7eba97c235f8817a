//! Runs `dsh-mimic eval` on the sample tasks, with the `agent` example and a mock. It needs no key.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result, ensure};
use dsh_mimic_mock::{MockProvider, MockReply, RecordedRequest};
use serde_json::{Value, json};
use tokio::process::Command;

const NOTE: &str = "The replies are scripted by a mock. These figures say nothing of any model.";

/// A word of each instruction, and the command that solves it.
const SOLUTIONS: [(&str, &str); 4] = [
    ("math.sh", include_str!("tasks/add/solution/solve.sh")),
    ("greet.sh", include_str!("tasks/greet/solution/solve.sh")),
    (
        "largest.sh",
        include_str!("tasks/largest/solution/solve.sh"),
    ),
    ("words.txt", include_str!("tasks/unique/solution/solve.sh")),
];

#[tokio::main]
async fn main() -> Result<()> {
    println!("{NOTE}");
    let command = build(["--bin", "dsh-mimic"]).await?;
    let agent = build(["--example", "agent"]).await?;
    let trials = AtomicUsize::new(0);
    let mock = MockProvider::builder().with_prefix_cache();
    let mock = mock
        .with_responder(move |request| scripted(request, &trials))
        .start()
        .await?;

    let out = tempfile::Builder::new()
        .prefix("try-eval-")
        .tempdir()?
        .keep();
    let mut eval = Command::new(&command);
    eval.args([
        "eval",
        concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tasks"),
    ])
    .args([
        "--preset",
        "mimic,native",
        "--trials",
        "3",
        "--yes",
        "--note",
        NOTE,
    ])
    .args(["--upstream", mock.url(), "--provider", "custom", "--out"])
    .arg(&out)
    .arg("--")
    .arg(agent)
    .args(["--proxied", "--dir", ".", "--yes", "{instruction}"]);
    ensure!(eval.status().await?.success(), "eval failed");
    println!(
        "\nFor a page: {} report {} --html report.html",
        command.display(),
        out.display()
    );
    Ok(())
}

/// Every sixth trial gives up, which makes a tie. It takes no notice of the arm.
fn scripted(request: &RecordedRequest, trials: &AtomicUsize) -> MockReply {
    let input = request.new_input();
    let Some((_, command)) = SOLUTIONS.iter().find(|(word, _)| input.contains(word)) else {
        return MockReply::text("Done.");
    };
    if trials.fetch_add(1, Ordering::Relaxed) % 6 == 2 {
        return MockReply::text("I can't see what is wrong.");
    }
    MockReply::tool_call("bash", json!({"command": command}).to_string())
        .with_reasoning("One command does it.")
}

/// Builds a program of the workspace, and gives its path.
async fn build(target: [&str; 2]) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    cargo.args([
        "build",
        "--quiet",
        "--all-features",
        "--message-format=json-render-diagnostics",
    ]);
    // Building an example as well keeps the features of this one, so nothing is built twice.
    cargo.args(["--example", "try_eval"]).args(target);
    let built = cargo
        .stdout(std::process::Stdio::piped())
        .spawn()?
        .wait_with_output()
        .await?;
    ensure!(
        built.status.success(),
        "cargo could not build {}",
        target[1]
    );
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<Value>()
        .flatten();
    let path = messages.find_map(|message| {
        let path = message["executable"].as_str()?;
        (message["target"]["name"] == target[1]).then(|| path.into())
    });
    path.context("cargo named no program")
}
