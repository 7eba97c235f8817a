//! 100,000 conversations through `serve`, 200 at a time, in all three formats, with a third of the
//! replies faulty and more of them dead. `SOAK_CONVERSATIONS` sets another count. Linux only.

mod support;

use std::{
    collections::BTreeSet,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use dsh_mimic_mock::{Fault, MockProvider, MockReply, RecordedRequest};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use support::process::Proxy;

const AT_ONCE: usize = 200;
const PATHS: [&str; 3] = ["/chat/completions", "/anthropic/v1/messages", "/responses"];
const FAULTS: [&str; 8] = [
    "429", "503", "dead", "reset", "cut", "error", "stall", "length",
];
/// Of the requests that meet no fault, one in this many first gets a dead reply.
const ONCE_DEAD: usize = 5;
/// Of the other bootstrap requests, one in this many first gets a call that would change something.
const FIRST_CHANGE: usize = 2;

static SENT: AtomicUsize = AtomicUsize::new(0);
static RECEIVED: AtomicUsize = AtomicUsize::new(0);
static WRONG_STAGE: AtomicUsize = AtomicUsize::new(0);
static SECOND_TRIES: AtomicUsize = AtomicUsize::new(0);
/// The requests whose one discarded reply has been given, and whose second try has not come yet.
static AWAITED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
static FAULTS_MET: [AtomicUsize; 8] = [const { AtomicUsize::new(0) }; 8];

/// Each request's headers say which stage its sender has earned, and which fault it is to meet.
fn respond(request: &RecordedRequest) -> MockReply {
    let is_first_try = |header| {
        let number = request.header(header)?.parse().unwrap();
        let mut awaited = AWAITED.lock().unwrap();
        Some(!awaited.remove(&number) && awaited.insert(number))
    };
    let (changes, is_dead) = (is_first_try("x-first-change"), is_first_try("x-once-dead"));
    let expected: &[&str] = match request.header("x-stage") {
        Some("bootstrap") if changes != Some(false) => &["bash", "str_replace_editor"],
        _ => &["Bash"],
    };
    RECEIVED.fetch_add(1, Relaxed);
    WRONG_STAGE.fetch_add((request.tool_names() != expected).into(), Relaxed);

    let valid = MockReply::tool_call(expected[0], r#"{"command":"ls"}"#).with_reasoning("We look.");
    if changes == Some(true) {
        return valid.with_tool_call("bash", r#"{"command":"rm discarded"}"#);
    }
    if is_dead == Some(true) {
        return support::dead_reply(RECEIVED.load(Relaxed));
    }
    match request.header("x-fault") {
        Some("429") => MockReply::error(429, "slow down"),
        Some("503") => MockReply::error(503, "busy"),
        Some("dead") => support::dead_reply(RECEIVED.load(Relaxed)),
        Some("reset") => valid.with_fault(3, Fault::Reset),
        Some("cut") => valid.with_fault(3, Fault::Cut),
        Some("error") => valid.with_fault(3, Fault::Error("try again later".into())),
        Some("stall") => valid.with_fault(3, Fault::Stall),
        Some("length") => MockReply::empty()
            .with_reasoning("We")
            .with_finish_reason("length"),
        _ => valid,
    }
}

/// The request of a conversation that has made `calls` calls.
fn request_body(path: &str, task: &str, calls: usize) -> Value {
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let arguments = json!({"command": "ls"});
    let ids = (0..calls).map(|call| format!("call_{call}"));
    let mut items = vec![json!({"role": "user", "content": task})];
    let mut body = match path {
        "/chat/completions" => {
            items.insert(0, json!({"role": "system", "content": "Rules."}));
            for id in ids {
                let function = json!({"name": "Bash", "arguments": arguments.to_string()});
                let call = json!({"id": id, "type": "function", "function": function});
                items.push(
                    json!({"role": "assistant", "reasoning_content": "hm", "tool_calls": [call]}),
                );
                items.push(json!({"role": "tool", "tool_call_id": id, "content": "a.rs"}));
            }
            let tool =
                json!({"type": "function", "function": {"name": "Bash", "parameters": schema}});
            json!({"messages": items, "tools": [tool]})
        }
        "/responses" => {
            for id in ids {
                let arguments = arguments.to_string();
                items.push(json!({"type": "reasoning", "content": [{"type": "reasoning_text", "text": "hm"}]}));
                items.push(json!({"type": "function_call", "call_id": id, "name": "Bash", "arguments": arguments}));
                items
                    .push(json!({"type": "function_call_output", "call_id": id, "output": "a.rs"}));
            }
            let tool = json!({"type": "function", "name": "Bash", "parameters": schema});
            json!({"instructions": "Rules.", "input": items, "tools": [tool]})
        }
        _ => {
            for id in ids {
                let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
                let call =
                    json!({"type": "tool_use", "id": id, "name": "Bash", "input": arguments});
                let result = json!({"type": "tool_result", "tool_use_id": id, "content": "a.rs"});
                items.push(json!({"role": "assistant", "content": [thinking, call]}));
                items.push(json!({"role": "user", "content": [result]}));
            }
            let tool = json!({"name": "Bash", "input_schema": schema});
            json!({"system": "Rules.", "max_tokens": 4096, "messages": items, "tools": [tool]})
        }
    };
    body["model"] = "deepseek-v4-pro".into();
    body
}

/// Three turns, each tried until its reply is valid. A quarter of the valid ones are not streamed.
async fn converse(http: reqwest::Client, url: String, index: usize) {
    let path = PATHS[index % PATHS.len()];
    for (calls, stage) in ["bootstrap", "execute", "execute"].into_iter().enumerate() {
        let mut body = request_body(path, &format!("Task {index}."), calls);
        loop {
            let number = SENT.fetch_add(1, Relaxed);
            let fault = number
                .is_multiple_of(3)
                .then_some(number / 3 % FAULTS.len());
            body["stream"] = (fault.is_some() || !number.is_multiple_of(4)).into();
            let request = http.post(format!("{url}{path}")).header("x-stage", stage);
            let mut request = request.body(body.to_string());
            let Some(fault) = fault else {
                if number.is_multiple_of(ONCE_DEAD) {
                    SECOND_TRIES.fetch_add(1, Relaxed);
                    request = request.header("x-once-dead", number);
                } else if calls == 0 && index.is_multiple_of(FIRST_CHANGE) {
                    SECOND_TRIES.fetch_add(1, Relaxed);
                    request = request.header("x-first-change", number);
                }
                let reply = request.send().await.unwrap().text().await.unwrap();
                assert_one_call(path, body["stream"] == true, &reply);
                break;
            };
            FAULTS_MET[fault].fetch_add(1, Relaxed);
            if FAULTS[fault] == "dead" {
                SECOND_TRIES.fetch_add(2, Relaxed);
            }
            let response = request.header("x-fault", FAULTS[fault]).send().await;
            if FAULTS[fault] != "stall" {
                let reply = async { response?.bytes().await }.await;
                let is_broken = matches!(FAULTS[fault], "reset" | "cut");
                assert_eq!(reply.is_err(), is_broken, "{reply:?}");
            }
        }
    }
}

/// A caller would run exactly one call, and sees no markup and no discarded call.
fn assert_one_call(path: &str, is_streamed: bool, reply: &str) {
    // Responses names a call in several events, and repeats the request's tools beside its output.
    let parse = |text| serde_json::from_str::<Value>(text).unwrap();
    let last_data = reply.rsplit("data: ").next().unwrap();
    let named_in = match path {
        "/responses" if is_streamed => parse(last_data)["response"]["output"].to_string(),
        "/responses" => parse(reply)["output"].to_string(),
        _ => reply.to_owned(),
    };
    let calls = named_in.matches(r#""name":"Bash""#).count();
    assert!(
        calls == 1 && !reply.contains("DSML") && !reply.contains("discarded"),
        "{path}: {reply}"
    );
}

/// The proxy's counts must be those of the callers.
fn check_metrics(text: &str, conversations: usize) {
    let met = |fault| FAULTS_MET[FAULTS.iter().position(|&it| it == fault).unwrap()].load(Relaxed);
    let complete = 3 * conversations + met("dead") + met("length") + SECOND_TRIES.load(Relaxed);
    for (name, count) in [
        ("open_streams", 0),
        (r#"responses_total{status="429"}"#, met("429")),
        (r#"replies_total{end="complete"}"#, complete),
        (r#"replies_total{end="cut"}"#, met("reset") + met("cut")),
        (r#"replies_total{end="error"}"#, met("error")),
        (r#"replies_total{end="abandoned"}"#, met("stall")),
    ] {
        let line = format!("dsh_mimic_{name} {count}\n");
        assert!(text.contains(&line), "expected {line}in\n{text}");
    }
}

#[tokio::main]
async fn main() {
    let conversations =
        std::env::var("SOAK_CONVERSATIONS").map_or(100_000, |it| it.parse().unwrap());
    let mock = MockProvider::builder().without_recording();
    let mock = mock.with_responder(respond).start().await.unwrap();
    let serve = Proxy::serve(env!("CARGO_BIN_EXE_dsh-mimic"), "everyday", mock.url(), &[]);
    let url = &serve.url;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let (started, files_before) = (Instant::now(), serve.open_files());

    let tasks = stream::iter(0..conversations)
        .map(|index| tokio::spawn(converse(http.clone(), url.into(), index)));
    let mut finished = tasks.buffer_unordered(AT_ONCE).enumerate();
    let mut memory = Vec::new();
    while let Some((index, outcome)) = finished.next().await {
        outcome.unwrap();
        if (index + 1).is_multiple_of(conversations / 5) {
            let (resident, files) = (serve.resident_mib(), serve.open_files());
            println!(
                "{:>6} conversations: {resident:.1} MiB resident, {files} open files",
                index + 1
            );
            memory.push(resident);
        }
    }
    let [sent, received, wrong] = [&SENT, &RECEIVED, &WRONG_STAGE].map(|count| count.load(Relaxed));
    let faulty: usize = FAULTS_MET.iter().map(|count| count.load(Relaxed)).sum();
    let time = started.elapsed();
    println!("{sent} requests in {time:.0?}, {faulty} met a fault, {wrong} in the wrong stage");
    let second_tries = SECOND_TRIES.load(Relaxed);
    println!(
        "{second_tries} second tries, and no call was delivered twice or after it was discarded"
    );
    assert_eq!((wrong, received), (0, sent + second_tries));

    tokio::time::sleep(Duration::from_secs(1)).await;
    let metrics = http.get(format!("{url}/dsh-mimic/metrics")).send().await;
    check_metrics(&metrics.unwrap().text().await.unwrap(), conversations);

    drop(finished);
    drop((http, mock));
    // The proxy finds the closed connections in its pool by sweeps, some seconds apart.
    let left = Instant::now();
    while serve.open_files() > files_before && left.elapsed() < Duration::from_secs(30) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let (files, time) = (serve.open_files(), left.elapsed());
    println!("open files: {files_before} before, {files} {time:.0?} after every peer left");
    assert_eq!(files, files_before);
    assert!(memory[4] < memory[0] * 1.5, "the proxy's memory grew");
}
