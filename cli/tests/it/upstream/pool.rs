use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Barrier;

use super::{peers::*, *};

#[tokio::test]
async fn a_connection_is_kept_whatever_ends_the_reply() {
    let long = "x".repeat(64 << 10);
    let stream = chunk(&crate::support::text_reply());
    for reply in [
        "HTTP/1.1 204 No Content\r\n\r\n".into(),
        "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok".into(),
        format!("HTTP/1.1 200 OK\r\ncontent-length: 65536\r\n\r\n{long}"),
        format!(
            "{CHUNKED}{}{stream}0\r\n\r\n",
            chunk(&format!(":{long}\n\n"))
        ),
        format!("{CHUNKED}{stream}0\r\nchecksum: 1\r\n\r\n"),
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
        for _ in 0..10 {
            assert!(serve.ask().await.0 < 300);
        }
        // A request may come just before the last one's connection is back in the pool.
        assert!(upstream.count("connected") <= 3);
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
            socket.request().await?;
            if is_early {
                all_open.wait().await;
            }
            socket.reply().await?;
            socket.request().await
        }
    })
    .await;
    let mut serve = Serve::start("", &upstream.url()).await;
    join_all((0..10).map(|_| serve.ask())).await;
    for _ in 0..10 {
        assert_eq!(serve.ask().await, (200, crate::support::text_reply()));
    }
    // Each went once to a dead connection, and once to a new one.
    assert_eq!(
        (upstream.count("POST"), upstream.count("connected")),
        (30, 20)
    );
    let mut logged = 0;
    while logged < 10 {
        let line = timeout(PATIENCE, serve.log.next_line()).await.unwrap();
        logged += usize::from(line.unwrap().unwrap().contains("is sent again"));
    }
}

#[tokio::test]
async fn a_new_connection_that_dies_is_not_tried_again() {
    let upstream = Peer::start(|mut socket| async move { socket.request().await }).await;
    let serve = Serve::start("", &upstream.url()).await;
    assert_eq!((serve.ask().await.0, upstream.count("POST")), (502, 1));
}

#[tokio::test]
async fn a_request_that_the_provider_may_have_worked_on_is_not_sent_again() {
    for (seconds_of_work, last_words) in [(2, ""), (0, "not HTTP\r\n\r\n")] {
        let upstream = Peer::start(move |mut socket| async move {
            socket.answer().await?;
            socket.request().await?;
            tokio::time::sleep(Duration::from_secs(seconds_of_work)).await;
            socket.write(last_words).await
        })
        .await;
        let serve = Serve::start("", &upstream.url()).await;
        // It ends with the first request that goes on a kept connection.
        let mut asked = 1;
        while serve.ask().await.0 == 200 {
            asked += 1;
            assert!(asked < 5, "the failure was hidden");
        }
        assert_eq!(upstream.count("POST"), asked);
    }
}
