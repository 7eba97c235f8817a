//! A small client that shares no code with the mock.

#![allow(dead_code, unreachable_pub)]

use bytes::Bytes;
use dsh_mimic_mock::{MockBuilder, MockProvider, MockReply};
use eventsource_stream::Eventsource;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, body::Incoming};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde_json::{Value, json};

pub const SESSION: &[(&str, &str)] = &[("x-opencode-session", "one")];
pub const MESSAGES: &str = "/v1/messages";

pub fn ask(stream: bool) -> Value {
    json!({"model": "any-model", "stream": stream, "messages": [{"role": "user", "content": "Hi"}]})
}

pub fn with(mut body: Value, fields: Value) -> Value {
    let fields = fields.as_object().unwrap().clone();
    body.as_object_mut().unwrap().extend(fields);
    body
}

pub fn unthinking(body: Value) -> Value {
    with(body, json!({"thinking": {"type": "disabled"}}))
}

pub fn ask_messages(stream: bool) -> Value {
    with(ask(stream), json!({"max_tokens": 100}))
}

/// A tool as Messages declares it.
pub fn tool(name: &str) -> Value {
    json!({"name": name, "input_schema": {"type": "object"}})
}

/// A server that answers every accepted request with a tool call.
pub async fn start_calling(builder: MockBuilder) -> MockProvider {
    let builder = builder.with_responder(|_| MockReply::tool_call("bash", "{}"));
    builder.start().await.unwrap()
}

/// The 400's message, checked against the record, or `None` for a 200.
pub async fn refusal_at(mock: &MockProvider, path: &str, body: &Value) -> Option<String> {
    let got = exchange(mock, path, SESSION, body).await;
    let message = (got.status != 200).then(|| got.error_message());
    assert!(matches!(got.status, 200 | 400));
    assert_eq!(
        mock.requests().last().unwrap().refusal(),
        message.as_deref()
    );
    message
}

pub async fn exchange(
    mock: &MockProvider,
    path: &str,
    headers: &[(&str, &str)],
    body: &Value,
) -> Received {
    receive(send(mock, ("POST", path), headers, body.to_string()).await).await
}

pub async fn send(
    mock: &MockProvider,
    (method, path): (&str, &str),
    headers: &[(&str, &str)],
    body: impl Into<Bytes>,
) -> Response<Incoming> {
    let mut request = Request::builder()
        .method(method)
        .uri(format!("{}{path}", mock.url()));
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let client = Client::builder(TokioExecutor::new()).build_http();
    let request = request.body(Full::new(body.into())).unwrap();
    client.request(request).await.unwrap()
}

pub async fn post_with(
    mock: &MockProvider,
    headers: &[(&str, &str)],
    body: &Value,
) -> Response<Incoming> {
    send(
        mock,
        ("POST", "/chat/completions"),
        headers,
        body.to_string(),
    )
    .await
}

pub async fn post(mock: &MockProvider, body: &Value) -> Response<Incoming> {
    post_with(mock, &[], body).await
}

/// Everything a caller got from one reply.
pub struct Received {
    pub status: u16,
    pub headers: hyper::HeaderMap,
    pub frames: Vec<Bytes>,
    pub broken: bool,
}

pub async fn receive(response: Response<Incoming>) -> Received {
    let (head, mut body) = response.into_parts();
    let (mut frames, mut broken) = (Vec::new(), false);
    while !broken && let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => frames.push(frame.into_data().unwrap()),
            Err(_) => broken = true,
        }
    }
    Received {
        status: head.status.as_u16(),
        headers: head.headers,
        frames,
        broken,
    }
}

/// Plays one reply on a server of its own.
pub async fn play(reply: MockReply, body: &Value) -> Received {
    let mock = MockProvider::start([reply]).await.unwrap();
    receive(post(&mock, body).await).await
}

impl Received {
    pub fn text(&self) -> String {
        String::from_utf8(self.frames.concat()).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    pub fn error_message(&self) -> String {
        self.json()["error"]["message"].as_str().unwrap().to_owned()
    }

    /// The data of each event. `[DONE]` is given as a JSON string.
    pub async fn events(&self) -> Vec<Value> {
        // The reader copies its unread input for each line, so large frames would be slow.
        let pieces = self.frames.iter().flat_map(|frame| frame.chunks(512));
        let events = stream::iter(pieces.map(Ok::<_, ()>)).eventsource();
        let data = events.map(|event| match &*event.unwrap().data {
            "[DONE]" => json!("[DONE]"),
            data => serde_json::from_str(data).unwrap(),
        });
        data.collect().await
    }

    pub async fn deltas(&self) -> Vec<Value> {
        let events = self.events().await;
        let deltas = events
            .iter()
            .filter_map(|event| event.pointer("/choices/0/delta"));
        deltas.cloned().collect()
    }

    pub async fn content(&self) -> String {
        let deltas = self.deltas().await;
        deltas
            .iter()
            .filter_map(|delta| delta["content"].as_str())
            .collect()
    }
}
