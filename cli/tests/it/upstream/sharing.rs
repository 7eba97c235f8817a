//! The typed client's chats, against a server that offers HTTP/2.

use std::convert::Infallible;

use bytes::Bytes;
use dsh_mimic::{
    Conversation,
    client::{Client, Message, Options},
    provider::Endpoint,
};
use futures_util::StreamExt;
use http_body_util::Full;
use hyper::{
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;
use tokio::{net::TcpListener, time::timeout};

use super::{PATIENCE, peers};
use crate::support::{chunk, text_reply};

/// Three replies are more than the flow-control window of one HTTP/2 connection.
async fn serve_long_replies(listener: TcpListener) {
    let padding = format!(": {}\n\n", "x".repeat(1 << 16)).repeat(64);
    let reply = Bytes::from(chunk(json!({"content": "So"}), None) + &padding + &text_reply());
    let service = service_fn(move |_| {
        let response = http::Response::new(Full::new(reply.clone()));
        async { Ok::<_, Infallible>(response) }
    });
    let acceptor = peers::tls_acceptor(&["h2", "http/1.1"]);
    while let Ok((tcp, _)) = listener.accept().await {
        let tls = acceptor.accept(tcp).await.unwrap();
        let is_http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
        let (io, service) = (TokioIo::new(tls), service.clone());
        if is_http2 {
            tokio::spawn(http2::Builder::new(TokioExecutor::new()).serve_connection(io, service));
        } else {
            tokio::spawn(http1::Builder::new().serve_connection(io, service));
        }
    }
}

#[tokio::test]
async fn unread_streams_do_not_stall_another_chat() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = Endpoint::at(&format!("https://{}", listener.local_addr().unwrap()));
    tokio::spawn(serve_long_replies(listener));
    let ours = reqwest::Certificate::from_pem(peers::CERTIFICATE).unwrap();
    let client = Client::builder(endpoint.unwrap())
        .with_http(reqwest::Client::builder().tls_certs_only([ours]))
        .build()
        .unwrap();
    let (options, messages) = (Options::new("model"), [Message::user("fix it")]);
    let ask = || client.stream(&options, &messages, &Conversation::new());

    let chats = async {
        let mut unread = Vec::new();
        for _ in 0..3 {
            let mut stream = ask();
            stream.next().await.unwrap().unwrap();
            unread.push(stream);
        }
        ask().reply().await.unwrap()
    };
    let reply = timeout(PATIENCE, chats).await.expect("the chat stalled");
    assert!(reply.text().starts_with("So"));
}
