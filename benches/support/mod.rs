//! Inputs, timing and reporting that the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses its own part")]

use std::{
    cell::Cell,
    convert::Infallible,
    rc::Rc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use dsh_mimic::{Conversation, MimicLayer};
use dsh_mimic_mock::MockReply;
use futures_util::FutureExt;
use http_body::Body;
use serde_json::json;
use tower::{Layer, ServiceExt, service_fn};

/// A request of about `size` bytes: a 5 KB prompt, four tools, and 2 KB tool results of source code.
pub(crate) fn request_body(size: usize) -> Bytes {
    let code =
        "    let name = format!(\"{}/{}\", route.provider, route.model); // 路由\n".repeat(28);
    let mut messages = vec![
        json!({"role": "system", "content": "Read the code before you change it.\n".repeat(140)}),
        json!({"role": "user", "content": "Repair the project."}),
    ];
    for turn in 0..size / 2450 {
        let id = format!("call_{turn}");
        let function = json!({"name": "bash", "arguments": r#"{"command":"cat src/route.rs"}"#});
        messages.push(json!({
            "role": "assistant", "content": "", "reasoning_content": "We need to read the next file.",
            "tool_calls": [{"id": id, "type": "function", "function": function}],
        }));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": code}));
    }
    let tools = ["read", "bash", "edit", "write"].map(|name| {
        let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
        let description = "Does what its name says. ".repeat(16);
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
    });
    json!({"model": "deepseek-v4-pro", "messages": messages, "stream": true, "tools": tools})
        .to_string()
        .into()
}

/// Each kind in turn.
pub(crate) fn dead_reply(number: usize) -> MockReply {
    match number % 4 {
        0 => MockReply::empty(),
        1 => MockReply::reasoning_only("We look."),
        2 => MockReply::markup_in_text("ls"),
        _ => MockReply::markup_in_reasoning("ls"),
    }
}

/// Sends `body` through the layer on a conversation in `stage`. Gives what was sent, and the reply.
pub(crate) fn through<B: Body<Data = Bytes> + Unpin>(
    layer: &MimicLayer,
    stage: &str,
    body: Bytes,
    reply: B,
) -> (
    Bytes,
    impl Body<Data = Bytes> + Unpin + use<B>,
    Conversation,
) {
    let conversation: Conversation =
        serde_json::from_value(json!({"schema": 1, "id": "c", "stage": stage})).unwrap();
    let request = http::Request::post("https://api.deepseek.com/chat/completions");
    let request = request.extension(conversation.clone()).body(body).unwrap();
    let (sent, reply) = (
        Rc::new(Cell::new(Bytes::new())),
        Rc::new(Cell::new(Some(reply))),
    );
    let seen = sent.clone();
    let inner = service_fn(move |request: http::Request<Bytes>| {
        seen.set(request.into_body());
        std::future::ready(Ok::<_, Infallible>(http::Response::new(
            reply.take().unwrap(),
        )))
    });
    let response = layer
        .layer(inner)
        .oneshot(request)
        .now_or_never()
        .unwrap()
        .unwrap();
    (sent.take(), response.into_body(), conversation)
}

/// The median times of two jobs that take turns, so that noise hits both.
pub(crate) async fn race(
    rounds: usize,
    mut first: impl AsyncFnMut(),
    mut second: impl AsyncFnMut(),
) -> (Duration, Duration) {
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        let started = Instant::now();
        first().await;
        firsts.push(started.elapsed());
        let started = Instant::now();
        second().await;
        seconds.push(started.elapsed());
    }
    (median(firsts), median(seconds))
}

pub(crate) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Prints how many times longer `longer` is.
pub(crate) fn report(work: &str, longer: Duration, shorter: Duration) {
    let ratio = longer.div_duration_f64(shorter);
    println!("{work:<58} {ratio:>6.2}x  ({longer:.2?} / {shorter:.2?})");
}

/// A memory figure of a Linux process, such as `VmRSS`.
pub(crate) fn status_kib(pid: u32, name: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}
