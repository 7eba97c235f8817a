use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Barrier;

use super::{peers::*, *};

#[tokio::test]
async fn a_connection_is_kept_whatever_ends_the_reply() {
    let long = "x".repeat(64 << 10);
    for reply in [
        "HTTP/1.1 204 No Content\r\n\r\n".into(),
        "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok".into(),
        format!("HTTP/1.1 200 OK\r\ncontent-length: 65536\r\n\r\n{long}"),
        format!("{CHUNKED}{}0\r\n\r\n", chunk(&long)),
        format!("{CHUNKED}{}0\r\nchecksum: 1\r\n\r\n", chunk("ok")),
    ] {
        let reply = Arc::<str>::from(reply);
        let upstream = Peer::start(move |mut socket| {
            let reply = reply.clone();
            async move {
                loop {
                    socket.request().await?;
                    socket.write(&*reply).await?;
                }
            }
        })
        .await;
        let serve = Serve::start("", &upstream.url()).await;
        for _ in 0..3 {
            assert!(serve.ask().await.0 < 300);
        }
        assert_eq!(upstream.count("connected"), 1);
    }
}

#[tokio::test]
async fn ten_dead_connections_lose_no_request() {
    let all_open = Arc::new(Barrier::new(10));
    let opened = std::sync::atomic::AtomicUsize::new(0);
    let upstream = Peer::start(move |mut socket| {
        let is_early = opened.fetch_add(1, std::sync::atomic::Ordering::Relaxed) < 10;
        let all_open = all_open.clone();
        async move {
            if is_early {
                all_open.wait().await;
            }
            socket.answer().await?;
            socket.request().await
        }
    })
    .await;
    let serve = Serve::start("", &upstream.url()).await;
    join_all((0..10).map(|_| serve.ask())).await;
    for _ in 0..10 {
        assert_eq!(serve.ask().await, (200, crate::support::text_reply()));
    }
    // Each went once to a dead connection, and once to a new one.
    assert_eq!(
        (upstream.count("POST"), upstream.count("connected")),
        (30, 20)
    );
}

#[tokio::test]
async fn a_new_connection_that_dies_is_not_tried_again() {
    let upstream = Peer::start(|mut socket| async move { socket.request().await }).await;
    let serve = Serve::start("", &upstream.url()).await;
    assert_eq!((serve.ask().await.0, upstream.count("POST")), (502, 1));
}

#[tokio::test]
async fn nothing_is_tried_again_after_one_byte_of_the_reply() {
    let upstream = Peer::start(|mut socket| async move {
        socket.answer().await?;
        socket.request().await?;
        socket.write("H").await
    })
    .await;
    let serve = Serve::start("", &upstream.url()).await;
    let statuses = [serve.ask().await.0, serve.ask().await.0];
    assert_eq!((statuses, upstream.count("POST")), ([200, 502], 2));
}
