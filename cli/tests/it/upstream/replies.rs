use std::sync::Arc;

use tokio::sync::Notify;

use super::{peers::*, *};
use crate::support::first_request;

const EVENT: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"word\"}}]}\n\n";
const DONE: &str = "data: [DONE]\n\n";

#[tokio::test]
async fn a_burst_of_events_arrives_whole() {
    let upstream = Peer::start(|mut socket| async move {
        socket.request().await?;
        let events = chunk(EVENT).repeat(20_000);
        let done = chunk(DONE);
        socket
            .write(format!("{CHUNKED}{events}{done}0\r\n\r\n"))
            .await
    })
    .await;
    let serve = Serve::start("", &upstream.url()).await;
    assert!(serve.ask().await == (200, EVENT.repeat(20_000) + DONE));
}

#[tokio::test]
async fn an_event_waits_for_no_other_and_none_is_lost_to_a_cut() {
    let was_read = Arc::new(Notify::new());
    let shared = was_read.clone();
    let upstream = Peer::start(move |mut socket| {
        let was_read = shared.clone();
        async move {
            socket.request().await?;
            socket.write(format!("{CHUNKED}{}", chunk(EVENT))).await?;
            was_read.notified().await;
            socket.write(chunk(EVENT) + "not a chunk\r\n").await
        }
    })
    .await;
    let serve = Serve::start("", &upstream.url()).await;
    let mut response = serve.post("{}").await;
    for _ in 0..2 {
        let event = timeout(PATIENCE, response.chunk()).await.unwrap();
        assert_eq!(event.unwrap().unwrap(), EVENT);
        was_read.notify_one();
    }
    assert!(response.chunk().await.is_err());
}

#[tokio::test]
async fn a_reply_that_is_compressed_anyway_is_passed_on_with_one_warning() {
    let upstream = Peer::start(|mut socket| async move {
        socket.request().await?;
        let reply = "HTTP/1.1 200 OK\r\ncontent-encoding: br\r\ncontent-length: 1\r\n\r\n;";
        socket.write(reply).await
    })
    .await;
    let mut serve = Serve::start("", &upstream.url()).await;
    let response = serve.post(first_request()).await;
    assert_eq!(response.headers()["content-encoding"], "br");
    assert_eq!(response.text().await.unwrap(), ";");
    assert!(upstream.heard()[1].contains("accept-encoding: identity"));
    let warning = serve.log.next_line().await.unwrap().unwrap();
    assert!(
        warning.contains("compressed") && warning.contains("\"br\""),
        "{warning}"
    );
    let next = serve.log.next_line().await.unwrap().unwrap();
    assert!(next.contains("-> 200"), "{next}");
}

#[tokio::test]
async fn an_http_upstream_needs_no_certificates() {
    let upstream = Peer::start(answers).await;
    let serve = Serve::start("SSL_CERT_FILE=none.pem", &upstream.url()).await;
    assert_eq!(serve.ask().await.0, 200);
}

#[tokio::test]
async fn a_probe_of_an_http_upstream_needs_no_certificates() {
    let upstream = Peer::start(answers).await;
    let line = "SSL_CERT_FILE=none.pem probe --yes --trials 1 --upstream";
    let ran = home().run(&format!("{line} {}", upstream.url()), "").await;
    assert_eq!(upstream.count("POST"), 2, "{ran:?}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_https_upstream_must_be_trusted() {
    let upstream = Peer::start(|socket| async { answers(socket.tls().await?).await }).await;
    let url = format!("https://{}", upstream.address);
    assert_eq!(
        Serve::start("SSL_CERT_FILE=ours.pem", &url)
            .await
            .ask()
            .await
            .0,
        200
    );
    let (status, text) = Serve::start("", &url).await.ask().await;
    assert!(status == 502 && text.contains("certificate"), "{text}");
}
