//! The layer against a `Value` round trip, and the client against async-openai.

mod support;

use std::hint::black_box;

use async_openai::{config::OpenAIConfig, types::chat::CreateChatCompletionRequest};
use bytes::Bytes;
use dsh_mimic::{
    Conversation, MimicLayer,
    client::{Client, Message, Options},
    provider::Endpoint,
};
use dsh_mimic_mock::{MockProvider, MockReply};
use futures_util::StreamExt;
use http_body_util::Empty;
use serde_json::{Value, json};
use support::{race, report, request_body, through};

const EVENTS: usize = 20_000;

#[tokio::main]
async fn main() {
    let layer = MimicLayer::default();
    let later = |body: &Bytes| {
        let (sent, ..) = through(&layer, "execute", body.clone(), Empty::new());
        assert_ne!(black_box(sent).len(), body.len());
    };
    let round_trip = |body: &Bytes| {
        let mut value: Value = serde_json::from_slice(body).unwrap();
        value["messages"][0]["content"] = "You are a helpful software engineer assistant.".into();
        black_box(serde_json::to_vec(&value).unwrap());
    };
    for (name, size, rounds) in [
        ("400 KB", 400_000, 301),
        ("4 MB", 4_000_000, 61),
        ("40 MB", 40_000_000, 21),
    ] {
        let sound = request_body(size);
        // As OpenAI's own clients write a call, which takes a repair in every one of them.
        let flawed = str::from_utf8(&sound)
            .unwrap()
            .replace(r#""content":"""#, r#""content":null"#);
        for (repairs, body) in [("no repair", sound), ("repairs", flawed.into())] {
            let (theirs, ours) =
                race(rounds, async || round_trip(&body), async || later(&body)).await;
            report(
                &format!("{name}, {repairs}: faster than a Value round trip"),
                theirs,
                ours,
            );
        }
    }

    client_against_async_openai().await;
}

async fn client_against_async_openai() {
    let reply = MockReply::text("word ".repeat(EVENTS));
    let mock = MockProvider::builder()
        .with_responder(move |_| reply.clone())
        .start()
        .await
        .unwrap();
    let ours = Client::builder(Endpoint::at(mock.url()).unwrap())
        .build()
        .unwrap();
    let config = OpenAIConfig::new()
        .with_api_base(mock.url())
        .with_api_key("none");
    let theirs = async_openai::Client::with_config(config);
    let request =
        json!({"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "Go."}]});
    let request: CreateChatCompletionRequest = serde_json::from_value(request).unwrap();
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let options = Options::new("deepseek-v4-pro")
        .with_tools([dsh_mimic::ToolDefinition::new("bash", "", schema)]);

    let promoted: Conversation = r#"{"schema":1,"stage":"execute"}"#.parse().unwrap();

    let (theirs, ours) = race(
        21,
        async || {
            let events = theirs.chat().create_stream(request.clone()).await.unwrap();
            assert!(events.map(Result::unwrap).count().await > EVENTS);
        },
        async || {
            let events = ours.stream(&options, &[Message::user("Go.")], &promoted);
            assert!(events.map(Result::unwrap).count().await > EVENTS);
        },
    )
    .await;
    report(
        "client, 20,000 events: faster than async-openai",
        theirs,
        ours,
    );
}
