//! Requests, replies and a service to stand under the layer.

use std::{
    convert::Infallible,
    io,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use dsh_mimic::{Conversation, Decision, MimicLayer, Policy, Preset};
use futures_util::{FutureExt, stream};
use http_body::Frame;
use http_body_util::{
    BodyExt, StreamBody,
    combinators::{BoxBody, UnsyncBoxBody},
};
use serde_json::{Value, json};
use tower::{Layer, ServiceExt, service_fn};

pub(crate) const CHAT: &str = "https://api.deepseek.com/chat/completions";
pub(crate) const MODEL: &str = "deepseek-v4-pro";
pub(crate) const PERSONA: &str = "You are a helpful software engineer assistant.";
pub(crate) const PAIR: &str = include_str!("../../protocol/pair.json");

pub(crate) type TestBody = BoxBody<Bytes, io::Error>;

/// The preset with no second tries and no replay, for tests of one request and its reply.
pub(crate) fn mimic_policy() -> Policy {
    Policy::new(Preset::Mimic)
}

pub(crate) fn mimic_layer() -> MimicLayer {
    MimicLayer::new(mimic_policy())
}

pub(crate) fn schema(required: &[&str], optional: &[&str]) -> Value {
    let names = required.iter().chain(optional);
    let properties: serde_json::Map<_, _> = names
        .map(|&name| (name.to_owned(), json!({"type": "string"})))
        .collect();
    json!({"type": "object", "properties": properties, "required": required})
}

pub(crate) fn tool(name: &str, required: &[&str]) -> Value {
    json!({"type": "function", "function": {"name": name, "parameters": schema(required, &[])}})
}

pub(crate) fn first_request() -> Value {
    json!({
        "model": MODEL,
        "messages": [
            {"role": "system", "content": "Never push."},
            {"role": "user", "content": "fix it"},
        ],
        "tools": [
            tool("read", &["path"]),
            tool("bash", &["command"]),
            tool("str_replace_editor", &["command", "path"]),
        ],
    })
}

pub(crate) fn second_request() -> Value {
    let mut request = first_request();
    let call =
        json!({"id": "c1", "type": "function", "function": {"name": "bash", "arguments": "{}"}});
    request["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": "", "reasoning_content": "", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "c1", "content": "a.rs"}),
    ]);
    request
}

pub(crate) fn post(
    url: &str,
    body: impl ToString,
    conversation: Option<&Conversation>,
) -> http::Request<Bytes> {
    let mut request = http::Request::post(url)
        .body(Bytes::from(body.to_string()))
        .unwrap();
    if let Some(conversation) = conversation {
        request.extensions_mut().insert(conversation.clone());
    }
    request
}

pub(crate) fn conversation_in(stage: &str) -> Conversation {
    serde_json::from_value(json!({"schema": 1, "stage": stage})).unwrap()
}

/// One stream event of a chat completion.
pub(crate) fn chunk(delta: Value, finish_reason: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    format!("data: {}\n\n", json!({"id": "r1", "choices": [choice]}))
}

pub(crate) fn text_reply() -> String {
    chunk(json!({"content": "Done."}), None) + &chunk(json!({}), Some("stop")) + "data: [DONE]\n\n"
}

/// A body that comes in frames of `size` bytes, then ends or fails.
pub(crate) fn framed(body: impl AsRef<[u8]>, size: usize, is_reset: bool) -> TestBody {
    let frames = body
        .as_ref()
        .chunks(size)
        .map(|bytes| Ok(Frame::data(Bytes::copy_from_slice(bytes))));
    let reset = is_reset.then(|| Err(io::ErrorKind::ConnectionReset.into()));
    StreamBody::new(stream::iter(frames.chain(reset).collect::<Vec<_>>())).boxed()
}

pub(crate) fn ok(body: impl AsRef<[u8]>) -> http::Response<TestBody> {
    http::Response::new(framed(body, usize::MAX, false))
}

/// A request that has been through the layer, and its response with the body still unread.
pub(crate) struct Exchange {
    pub(crate) sent: http::Request<Bytes>,
    pub(crate) response: http::Response<UnsyncBoxBody<Bytes, io::Error>>,
}

/// Runs with no runtime, as the layer must.
pub(crate) fn exchange(
    layer: &MimicLayer,
    request: http::Request<Bytes>,
    response: http::Response<TestBody>,
) -> Exchange {
    let sent = Arc::new(Mutex::new(None));
    let (seen, response) = (sent.clone(), Arc::new(Mutex::new(Some(response))));
    let inner = service_fn(move |request| {
        *seen.lock().unwrap() = Some(request);
        let response = response.lock().unwrap().take();
        std::future::ready(Ok::<_, Infallible>(response.expect("a second try")))
    });
    let response = layer
        .layer(inner)
        .oneshot(request)
        .now_or_never()
        .unwrap()
        .unwrap();
    let sent = sent.lock().unwrap().take().unwrap();
    Exchange {
        sent,
        response: response.map(BodyExt::boxed_unsync),
    }
}

/// Sends `body` to DeepSeek, and gets a valid reply that is not read yet.
pub(crate) fn send(
    layer: &MimicLayer,
    body: impl ToString,
    conversation: Option<&Conversation>,
) -> Exchange {
    exchange(layer, post(CHAT, body, conversation), ok(text_reply()))
}

impl Exchange {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(self.sent.body()).unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(self.sent.body()).unwrap()
    }

    pub(crate) fn decision(&self) -> &Decision {
        self.response.extensions().get().unwrap()
    }

    pub(crate) fn next_frame(&mut self) -> Option<io::Result<Bytes>> {
        let frame = self.response.body_mut().frame().now_or_never().unwrap()?;
        Some(frame.map(|frame| frame.into_data().unwrap()))
    }

    /// Reads the reply up to its end or its error.
    pub(crate) fn read(&mut self) -> Vec<u8> {
        std::iter::from_fn(|| self.next_frame()?.ok())
            .flatten()
            .collect()
    }
}

/// Everything logged on this thread while the guard lives.
pub(crate) fn capture_logs() -> (impl Fn() -> String, tracing::subscriber::DefaultGuard) {
    let file = Arc::new(tempfile::NamedTempFile::new().unwrap());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_writer(Arc::new(file.reopen().unwrap()))
        .finish();
    // With one subscriber alone, a thread that has none may turn a call site off for all.
    static SECOND: std::sync::OnceLock<tracing::Dispatch> = std::sync::OnceLock::new();
    SECOND.get_or_init(|| tracing::Dispatch::new(tracing_subscriber::registry()));
    let guard = tracing::subscriber::set_default(subscriber);
    (move || std::fs::read_to_string(file.path()).unwrap(), guard)
}

/// A file as editors and Windows save it.
pub(crate) fn as_people_save(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [
        text.into(),
        format!("\u{feff}{crlf}\r\n"),
        format!("\n{}\n \n", text.replace('\n', "\n\n")),
        crlf,
    ]
}

/// Property tests try the same cases in every run.
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Waits for something that must happen, without saying how soon.
pub(crate) async fn until(is_so: impl Fn() -> bool) {
    let waiting = async {
        while !is_so() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(30), waiting)
        .await
        .unwrap();
}
