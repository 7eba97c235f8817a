//! 10,000 conversations, 200 at a time, with half of the replies faulty or dead. Linux only.

mod support;

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use dsh_mimic::{
    Conversation, Provider, Stage, ToolDefinition,
    client::{Client, Message, Options, Retry},
    provider::Endpoint,
};
use dsh_mimic_mock::{Fault, MockProvider, MockReply, RecordedRequest};
use futures_util::{StreamExt, stream};
use serde_json::json;

const CONVERSATIONS: usize = 10_000;
const AT_ONCE: usize = 200;
const MAX_TRIES: usize = 50;
const RULES: &str = "Never push.";

static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static FAILURES: AtomicUsize = AtomicUsize::new(0);
static WRONG_STAGE: AtomicUsize = AtomicUsize::new(0);

/// Each request says in its last message which stage its sender has earned.
fn respond(request: &RecordedRequest) -> MockReply {
    let said = request.json()["messages"]
        .as_array()
        .and_then(|all| all.last().cloned())
        .unwrap_or_default();
    // A redone request has the rules, and the caller's tools.
    let is_redone = request.json()["messages"][1]["content"] == RULES;
    let is_bootstrap = said["content"] == "first" && !is_redone;
    let expected = if is_bootstrap {
        vec!["bash", "str_replace_editor"]
    } else {
        vec!["Bash"]
    };
    WRONG_STAGE.fetch_add((request.tool_names() != expected).into(), Relaxed);

    let valid =
        MockReply::tool_call("bash", r#"{"command":"ls"}"#).with_reasoning("We need a listing.");
    let number = REQUESTS.fetch_add(1, Relaxed);
    match number % 24 {
        0 => MockReply::error(429, "slow down"),
        3 => MockReply::error(503, "busy"),
        1 | 6 | 7 | 13 | 19 => support::dead_reply(number / 24),
        2 | 8 | 14 if is_bootstrap => valid.with_tool_call("bash", r#"{"command":"git push"}"#),
        9 => valid.with_finish_reason("insufficient_system_resource"),
        12 => valid.with_fault(6, Fault::Reset),
        15 => valid.with_fault(6, Fault::Cut),
        18 => valid.with_fault(3, Fault::Error("try again later".into())),
        21 => valid.with_fault(3, Fault::Stall),
        _ => valid,
    }
}

async fn converse(client: Client, options: Options) {
    let conversation = Conversation::new();
    let until_valid = async |messages: &[Message], stage_meanwhile| {
        for _ in 0..MAX_TRIES {
            match client
                .stream(&options, messages, &conversation)
                .reply()
                .await
            {
                Ok(reply) => {
                    assert!(reply.tool_calls().len() == 1 && !reply.has_leaked_markup());
                    return reply;
                }
                Err(_) => FAILURES.fetch_add(1, Relaxed),
            };
            WRONG_STAGE.fetch_add((conversation.stage() != stage_meanwhile).into(), Relaxed);
        }
        panic!("no valid reply in {MAX_TRIES} tries");
    };
    let task = Message::user("first");
    let reply = until_valid(&[Message::system(RULES), task.clone()], Stage::Bootstrap).await;
    let call = &reply.tool_calls()[0];
    assert_eq!(call.name(), "Bash");
    until_valid(
        &[
            task,
            reply.to_message(),
            Message::tool_result(call.id(), "a.rs"),
        ],
        Stage::Execute,
    )
    .await;
    // Compacted, so that only the handle can know the stage.
    until_valid(&[Message::user("a summary")], Stage::Execute).await;
}

#[tokio::main]
async fn main() {
    let mock = MockProvider::builder()
        .without_recording()
        .with_responder(respond)
        .start()
        .await
        .unwrap();
    let client = Client::builder(
        Endpoint::at(mock.url())
            .unwrap()
            .with_provider(Provider::DeepSeek),
    )
    .with_retry(Retry::default().with_max_retries(0))
    .with_idle_timeout(Duration::from_millis(500))
    .build()
    .unwrap();
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let options =
        Options::new("deepseek-v4-pro").with_tools([ToolDefinition::new("Bash", "", schema)]);
    let open_files = || std::fs::read_dir("/proc/self/fd").unwrap().count();
    let (started, files_before) = (Instant::now(), open_files());

    let tasks = stream::iter(0..CONVERSATIONS)
        .map(|_| tokio::spawn(converse(client.clone(), options.clone())));
    let mut finished = tasks.buffer_unordered(AT_ONCE).enumerate();
    while let Some((index, outcome)) = finished.next().await {
        outcome.unwrap();
        if (index + 1) % 2_000 == 0 {
            let memory = support::status_kib(std::process::id(), "VmRSS") as f64 / 1024.0;
            println!(
                "{:>6} conversations: {memory:.1} MiB resident, {} open files",
                index + 1,
                open_files()
            );
        }
    }
    drop(finished);
    drop(client);
    tokio::time::sleep(Duration::from_secs(1)).await;

    let [requests, failures, wrong] =
        [&REQUESTS, &FAILURES, &WRONG_STAGE].map(|count| count.load(Relaxed));
    println!(
        "{requests} requests in {:.0?}, {failures} failed, {wrong} in the wrong stage",
        started.elapsed()
    );
    println!(
        "open files: {files_before} before, {} after the client was dropped",
        open_files()
    );
    assert_eq!((wrong, open_files()), (0, files_before));
}
