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

/// The three formats, each by its path.
pub const PATHS: [&str; 3] = ["/chat/completions", MESSAGES, "/responses"];

/// A request in the format of `path`: a task, then a call and its result for each of `results`.
pub fn task(path: &str, system: &str, tools: &[&str], task: &str, results: &[&str]) -> Value {
    let schema = json!({"type": "object"});
    let declare = |name: &&str| match path {
        MESSAGES => tool(name),
        "/responses" => json!({"type": "function", "name": name, "parameters": schema}),
        _ => json!({"type": "function", "function": {"name": name, "parameters": schema}}),
    };
    let mut items = vec![json!({"role": "user", "content": task})];
    for (index, result) in results.iter().enumerate() {
        items.extend(round(path, &format!("c{index}"), result));
    }
    let fields = match path {
        MESSAGES => json!({"system": system, "messages": items}),
        "/responses" => json!({"instructions": system, "input": items}),
        _ => {
            items.insert(0, json!({"role": "system", "content": system}));
            json!({"messages": items})
        }
    };
    let tools: Vec<_> = tools.iter().map(declare).collect();
    with(json!({"model": "any-model", "tools": tools}), fields)
}

/// The reasoning of each call in a [`task`]: 256 tokens.
pub fn thought() -> String {
    "Hmm ".repeat(256)
}

fn round(path: &str, id: &str, result: &str) -> Vec<Value> {
    match path {
        MESSAGES => {
            let call = json!({"type": "tool_use", "id": id, "name": "bash", "input": {}});
            let thinking = json!({"type": "thinking", "thinking": thought()});
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": result});
            vec![
                json!({"role": "assistant", "content": [thinking, call]}),
                json!({"role": "user", "content": [result]}),
            ]
        }
        "/responses" => vec![
            json!({"type": "reasoning", "content": [{"text": thought()}]}),
            json!({"type": "function_call", "call_id": id, "name": "bash", "arguments": "{}"}),
            json!({"type": "function_call_output", "call_id": id, "output": result}),
        ],
        _ => {
            let function = json!({"name": "bash", "arguments": "{}"});
            let call = json!({"id": id, "type": "function", "function": function});
            vec![
                json!({"role": "assistant", "reasoning_content": thought(), "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            ]
        }
    }
}
