//! Routes, the script, recording, connections and load.

mod common;

use std::time::Duration;

use common::*;
use dsh_mimic_mock::{Fault, MockProvider, MockReply};
use futures_util::future::join_all;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

#[tokio::test]
async fn requests_are_routed_and_recorded() {
    let mock = MockProvider::start([MockReply::empty()]).await.unwrap();
    let tool = |name| json!({"type": "function", "function": {"name": name}});
    let body = with(
        ask(false),
        json!({"tools": [tool("b"), {"type": "deepseek_read_url"}, tool("a")]}),
    );
    for (route, status) in [
        (("POST", "/models"), 404),
        (("GET", "/chat/completions"), 405),
        (("POST", "/go/v1/chat/completions?a=1"), 200),
    ] {
        let response = send(&mock, route, &[("x-name", "value")], body.to_string()).await;
        assert_eq!(response.status(), status);
        let request = mock.requests().pop().unwrap();
        assert_eq!((request.method(), request.path()), route);
        assert_eq!(
            (request.header("X-Name"), request.header("no such")),
            (Some("value"), None)
        );
        assert_eq!(request.json(), body);
        assert_eq!(request.tool_names(), ["b", "a"]);
        assert_eq!(request.refusal().is_some(), status != 200);
    }
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn a_script_that_ran_out_says_so_and_can_be_refilled() {
    let mock = MockProvider::start([]).await.unwrap();
    let got = receive(post(&mock, &ask(true)).await).await;
    assert_eq!(got.status, 400);
    assert!(got.error_message().contains("script ran out"));
    mock.push(MockReply::error(500, "Scripted"));
    assert_eq!(post(&mock, &ask(true)).await.status(), 500);
    let refused: Vec<_> = mock
        .requests()
        .iter()
        .map(|r| r.refusal().is_some())
        .collect();
    assert_eq!(refused, [true, false]);
}

#[tokio::test]
async fn the_responder_takes_over_from_the_script() {
    let builder = MockProvider::builder()
        .with_script([MockReply::text("first"), MockReply::text("second")])
        .with_responder(|request| MockReply::text(request.path()))
        .without_recording();
    let mock = builder.start().await.unwrap();
    for text in ["first", "second", "/chat/completions"] {
        assert_eq!(
            receive(post(&mock, &ask(true)).await).await.content().await,
            text
        );
    }
    assert_eq!(post(&mock, &json!({})).await.status(), 400);
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn one_connection_carries_many_requests() {
    let reply = MockReply::text("Hi").with_frame_size(100);
    let mock = MockProvider::start([reply.clone(), reply]).await.unwrap();
    let mut socket = TcpStream::connect(&mock.url()["http://".len()..])
        .await
        .unwrap();
    let body = ask(true).to_string();
    let request = format!(
        "POST /chat/completions HTTP/1.1\r\nhost: mock\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    for status in ["200", "200", "400"] {
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut response = Vec::new();
        while !response.ends_with(b"\r\n0\r\n\r\n") {
            assert_ne!(socket.read_buf(&mut response).await.unwrap(), 0);
        }
        assert!(response.starts_with(format!("HTTP/1.1 {status}").as_bytes()));
    }
}

#[tokio::test]
async fn dropping_the_mock_ends_its_connections() {
    let mock = MockProvider::start([MockReply::empty().with_fault(1, Fault::Stall)])
        .await
        .unwrap();
    let response = post(&mock, &ask(true)).await;
    drop(mock);
    assert!(receive(response).await.broken);
}

#[tokio::test]
async fn bodies_may_be_64_mib_and_no_more() {
    let mock = MockProvider::start([MockReply::empty()]).await.unwrap();
    for (len, status, recorded) in [((64 << 20) + 1, 413, 0), (64 << 20, 200, 64 << 20)] {
        let (start, end) = (
            r#"{"model":"m","messages":[{"role":"user","content":""#,
            r#""}]}"#,
        );
        let body = [start, &"x".repeat(len - start.len() - end.len()), end].concat();
        assert_eq!(
            send(&mock, ("POST", "/chat/completions"), &[], body)
                .await
                .status(),
            status
        );
        assert_eq!(mock.requests().pop().unwrap().body().len(), recorded);
    }
}

#[tokio::test]
async fn a_long_stream_arrives_whole() {
    let got = play(MockReply::text("word ".repeat(20_000)), &ask(true)).await;
    assert_eq!(got.text().matches(r#""content":"word ""#).count(), 20_000);
    assert!(got.frames.len() < 2_000, "{} frames", got.frames.len());
}

#[tokio::test]
async fn a_thousand_paced_streams_are_open_at_once() {
    // Both ends of each connection are in this process.
    rlimit::increase_nofile_limit(4096).unwrap();
    let hour = Duration::from_secs(3600);
    let reply = MockReply::text("one two").with_pace(hour);
    let mock = MockProvider::start(vec![reply; 1000]).await.unwrap();
    let body = ask(true);
    let responses = join_all((0..1000).map(|_| post(&mock, &body))).await;
    assert_eq!(mock.open_replies(), 1000);

    tokio::time::pause();
    for got in join_all(responses.into_iter().map(receive)).await {
        assert_eq!(got.content().await, "one two");
    }
    assert_eq!(mock.open_replies(), 0);
}
