//! The caller's side of the proxy. Each test plays both the caller and the upstream, byte by byte.

mod budget;
mod callers;
mod connections;
mod encodings;
mod thinking;

use std::time::Duration;

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines},
    net::{TcpListener, TcpStream},
    process::{Child, ChildStderr},
};

use super::Home;
use crate::support::first_request;

const MIB: usize = 1 << 20;
const POST: &str = "POST /chat/completions HTTP/1.1\r\nHost: localhost";

/// Turns a hang into a failure.
async fn in_the_end<T>(step: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(Duration::from_secs(40), step).await;
    outcome.expect("it never happened")
}

/// A first request of exactly this length.
fn request_of(length: usize) -> Vec<u8> {
    let mut body = first_request().to_string().into_bytes();
    body.pop();
    body.extend(b",\"user\":\"");
    body.extend(b"x".repeat(length - body.len() - 2));
    body.extend(b"\"}");
    body
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
struct Rig {
    _home: Home,
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
    address: String,
    upstream: TcpListener,
}

impl Rig {
    async fn start(flags: &str) -> Self {
        let upstream = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let home = Home::new();
        let preset = if flags.contains("--preset") {
            ""
        } else {
            "--preset mimic"
        };
        let mut child = home.spawn(&format!(
            "serve --listen 127.0.0.1:0 {preset} --upstream http://{} {flags}",
            upstream.local_addr().unwrap()
        ));
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = log.next_line().await.unwrap().unwrap();
        Self {
            _home: home,
            child,
            log,
            address: first.rsplit_once("http://").expect(&first).1.into(),
            upstream,
        }
    }

    async fn connect(&self) -> Peer {
        Peer(BufReader::new(
            TcpStream::connect(&self.address).await.unwrap(),
        ))
    }

    async fn call(&self, head: &str, body: &[u8]) -> Peer {
        self.call_in_part(head, body.len(), body).await
    }

    async fn call_in_part(&self, head: &str, length: usize, part: &[u8]) -> Peer {
        let mut caller = self.connect().await;
        caller
            .send(format!("{head}\r\nContent-Length: {length}\r\n\r\n"))
            .await;
        caller.send(part).await;
        caller
    }

    async fn call_in_chunks(&self, body: &[u8]) -> Peer {
        let mut caller = self.connect().await;
        caller
            .send(format!("{POST}\r\nTransfer-Encoding: chunked\r\n\r\n"))
            .await;
        for chunk in body.chunks(50_000).chain([&[][..]]) {
            let size = format!("{:x}\r\n", chunk.len());
            caller
                .send([size.as_bytes(), chunk, b"\r\n"].concat())
                .await;
        }
        caller
    }

    async fn accept(&self) -> Peer {
        let (socket, _) = in_the_end(self.upstream.accept()).await.unwrap();
        Peer(BufReader::new(socket))
    }

    /// Answers the next request that reaches the upstream, and gives it.
    async fn answer(&self) -> Message {
        let mut upstream = self.accept().await;
        let request = upstream.message().await;
        upstream.open_reply().await;
        upstream.end_reply().await;
        request
    }

    /// The proxy's own answer, which must come before anything reaches the upstream.
    async fn refusal(&self, mut caller: Peer) -> Message {
        tokio::select! {
            refusal = caller.message() => refusal,
            _ = self.upstream.accept() => panic!("it was forwarded"),
        }
    }
}

struct Peer(BufReader<TcpStream>);

impl Peer {
    async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        in_the_end(self.0.write_all(bytes.as_ref())).await.unwrap();
    }

    /// A head, and as much of a body as it declares.
    async fn message(&mut self) -> Message {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            let read = in_the_end(self.0.read_line(&mut head)).await.unwrap();
            assert_ne!(read, 0, "closed after {head:?}");
        }
        let mut message = Message { head, body: vec![] };
        let length = message.header("content-length").unwrap_or("0");
        message.body = vec![0; length.parse().unwrap()];
        let body = self.0.read_exact(&mut message.body);
        in_the_end(body).await.unwrap();
        message
    }

    async fn until_closed(&mut self) -> String {
        let mut rest = String::new();
        in_the_end(self.0.read_to_string(&mut rest)).await.unwrap();
        rest
    }

    async fn open_reply(&mut self) {
        self.send("HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
            .await;
    }

    async fn end_reply(&mut self) {
        self.send("7\r\nthe end\r\n0\r\n\r\n").await;
    }
}

struct Message {
    head: String,
    body: Vec<u8>,
}

impl Message {
    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|header| header.0 == name).map(|it| it.1)
    }

    fn status(&self) -> &str {
        &self.head[9..12]
    }

    #[track_caller]
    fn assert_is(&self, status: &str, says: &str) {
        let text = String::from_utf8_lossy(&self.body);
        assert!(
            self.status() == status && text.contains(says),
            "{}{text}",
            self.head
        );
    }
}
