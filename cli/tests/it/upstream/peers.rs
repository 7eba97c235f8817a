//! Upstreams and proxies on loopback. A proxy dials nobody: it answers as the upstream itself.

use std::{
    io,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpListener,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs::default_provider,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

/// Self-signed, for `upstream.test` and 127.0.0.1.
pub(super) const CERTIFICATE: &[u8] =
    include_bytes!("../../../../tests/fixtures/tls/certificate.pem");
const KEY: &[u8] = include_bytes!("../../../../tests/fixtures/tls/key.pem");

pub(super) const CHUNKED: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n";

/// `protocols` are the ones that it offers, by their ALPN names.
pub(super) fn tls_acceptor(protocols: &[&str]) -> TlsAcceptor {
    let chain = vec![CertificateDer::from_pem_slice(CERTIFICATE).unwrap()];
    let mut config = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(KEY).unwrap())
        .unwrap();
    config.alpn_protocols = protocols.iter().map(|&name| name.into()).collect();
    TlsAcceptor::from(Arc::new(config))
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) struct Peer {
    pub(super) address: String,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Peer {
    /// Runs the script on each connection.
    pub(super) async fn start<F>(script: impl Fn(Socket) -> F + Send + 'static) -> Self
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let heard = Arc::<Mutex<Vec<String>>>::default();
        let shared = heard.clone();
        tokio::spawn(async move {
            while let Ok((tcp, _)) = listener.accept().await {
                shared.lock().unwrap().push("connected".into());
                let io = BufReader::new(Box::new(tcp) as Box<dyn Io>);
                let heard = shared.clone();
                tokio::spawn(script(Socket { io, heard }));
            }
        });
        Self { address, heard }
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }

    pub(super) fn count(&self, start: &str) -> usize {
        let heard = self.heard();
        heard.iter().filter(|it| it.starts_with(start)).count()
    }
}

pub(super) struct Socket {
    io: BufReader<Box<dyn Io>>,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Socket {
    pub(super) async fn write(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.io.write_all(bytes.as_ref()).await?;
        self.io.flush().await
    }

    /// Reads a whole request, and records its head.
    pub(super) async fn request(&mut self) -> io::Result<()> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.io.read_line(&mut head).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length = head
            .lines()
            .find_map(|it| it.strip_prefix("content-length: "));
        self.bytes(length.map_or(0, |it| it.parse().unwrap()))
            .await?;
        self.heard.lock().unwrap().push(head);
        Ok(())
    }

    /// Answers one request with a model's reply.
    pub(super) async fn answer(&mut self) -> io::Result<()> {
        self.request().await?;
        self.reply().await
    }

    pub(super) async fn reply(&mut self) -> io::Result<()> {
        let reply = chunk(&crate::support::text_reply());
        self.write(format!("{CHUNKED}{reply}0\r\n\r\n")).await
    }

    pub(super) async fn tls(self) -> io::Result<Self> {
        let tls = tls_acceptor(&[]).accept(self.io);
        Ok(Self {
            io: BufReader::new(Box::new(tls.await?)),
            heard: self.heard,
        })
    }

    pub(super) async fn tunnel(mut self) -> io::Result<Self> {
        self.request().await?;
        self.write("HTTP/1.1 200 OK\r\n\r\n").await?;
        Ok(self)
    }

    /// SOCKS5 with a login, for a target that is given by name.
    pub(super) async fn socks5(mut self) -> io::Result<Self> {
        self.bytes(1).await?;
        self.counted().await?;
        self.write([5, 2]).await?;
        self.bytes(1).await?;
        let (user, password) = (self.counted().await?, self.counted().await?);
        self.write([1, 0]).await?;
        assert_eq!(self.bytes(4).await?, [5, 1, 0, 3]);
        let (host, port) = (self.counted().await?, self.io.read_u16().await?);
        let heard = format!("socks5 {user} {password} {host}:{port}");
        self.heard.lock().unwrap().push(heard);
        self.write([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        Ok(self)
    }

    pub(super) async fn socks4a(mut self) -> io::Result<Self> {
        self.bytes(8).await?;
        let mut names = Vec::new();
        self.io.read_until(0, &mut names).await?;
        self.io.read_until(0, &mut names).await?;
        let host = String::from_utf8_lossy(&names).replace('\0', "");
        self.heard.lock().unwrap().push(format!("socks4a {host}"));
        self.write([0, 90, 0, 0, 0, 0, 0, 0]).await?;
        Ok(self)
    }

    async fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.io.read_exact(&mut bytes).await?;
        Ok(bytes)
    }

    async fn counted(&mut self) -> io::Result<String> {
        let length = self.io.read_u8().await?;
        Ok(String::from_utf8(self.bytes(length.into()).await?).unwrap())
    }
}

pub(super) fn chunk(text: &str) -> String {
    format!("{:x}\r\n{text}\r\n", text.len())
}

pub(super) async fn answers(mut socket: Socket) -> io::Result<()> {
    loop {
        socket.answer().await?;
    }
}

/// A port that is ours and refuses connections, for as long as the socket is held.
pub(super) fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}
