//! A stream whose caller, upstream or proxy stops or slows.

use std::time::Duration;

use tokio::net::TcpListener;

use super::*;

#[tokio::test]
async fn a_caller_that_leaves_cancels_and_a_reset_stays_one() {
    let words = || MockReply::text("one two");
    let mock = MockProvider::start([
        words().with_fault(2, Fault::Stall),
        words().with_fault(2, Fault::Reset),
    ])
    .await
    .unwrap();
    let proxy = Proxy::start(mock.url(), "").await;
    let mut response = proxy.post("/chat/completions", streamed()).await;
    response.chunk().await.unwrap();
    assert_eq!(mock.open_replies(), 1);
    drop(response);
    until(|| mock.open_replies() == 0).await;

    let request = proxy
        .http
        .post(format!("{}/chat/completions", proxy.url))
        .body(streamed().to_string());
    assert!(async { request.send().await?.text().await }.await.is_err());
}

#[tokio::test]
async fn a_slow_caller_holds_the_upstream_back() {
    let upstream = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = Proxy::start(&format!("http://{}", upstream.local_addr().unwrap()), "").await;
    let (_unread, mut socket) = tokio::join!(proxy.post("/chat/completions", streamed()), async {
        let (mut socket, _) = upstream.accept().await.unwrap();
        socket.read_exact(&mut [0; 64]).await.unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        socket
    });
    let megabyte = ": keep-alive...\n".repeat(1 << 16);
    let mut written = 0;
    while let Ok(outcome) = tokio::time::timeout(
        Duration::from_secs(1),
        socket.write_all(megabyte.as_bytes()),
    )
    .await
    {
        outcome.unwrap();
        written += 1;
        assert!(
            written < 128,
            "far more than the sockets' buffers was taken"
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn on_sigterm_streams_in_flight_finish() {
    let mock = MockProvider::start([
        MockReply::text("word ".repeat(30)).with_pace(Duration::from_millis(20))
    ])
    .await
    .unwrap();
    let mut proxy = Proxy::start(mock.url(), "").await;
    let response = proxy.post("/chat/completions", streamed()).await;
    let mut half_sent = TcpStream::connect(proxy.url.trim_start_matches("http://"))
        .await
        .unwrap();
    half_sent
        .write_all(b"POST /chat/completions HTTP/1.1\r\n")
        .await
        .unwrap();
    signal(&proxy.child, "TERM");
    assert_eq!(
        parse_reply(&response.bytes().await.unwrap()).prose,
        "word ".repeat(30)
    );
    assert!(proxy.child.wait().await.unwrap().success());
}
