//! Proxies as processes of their own. Linux only.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::Duration,
};

use tempfile::TempDir;

/// Self-signed, for `upstream.test` and 127.0.0.1.
const CERTIFICATE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../tests/fixtures/tls/certificate.pem"
);
const KEY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/tls/key.pem");

/// It is killed when dropped.
pub(crate) struct Proxy {
    child: Child,
    pub(crate) url: String,
    _folder: TempDir,
}

impl Proxy {
    /// `flags` may name files, which go in a folder of its own.
    pub(crate) fn serve(program: &str, preset: &str, upstream: &str, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(program)
            .args(["serve", "--listen", "127.0.0.1:0", "--preset", preset])
            .args(["--provider", "deepseek", "--upstream", upstream])
            .args(flags)
            .env("SSL_CERT_FILE", CERTIFICATE)
            .current_dir(&folder)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let greeting = log.next().unwrap().unwrap();
        std::thread::spawn(|| log.count());
        Self {
            child,
            url: greeting.rsplit(' ').next().unwrap().to_owned(),
            _folder: folder,
        }
    }

    /// nginx as a plain relay to an `https` upstream: what `serve` is compared with.
    pub(crate) fn nginx_relay(upstream: &str) -> Self {
        let settings = format!(
            "access_log access.log; proxy_ssl_protocols TLSv1.3; proxy_ssl_verify on;
            proxy_ssl_name upstream.test; proxy_ssl_trusted_certificate \"{CERTIFICATE}\";"
        );
        Self::nginx("http", upstream, &settings)
    }

    /// nginx as the TLS in front of a mock. As a process apart, it has a file limit of its own.
    pub(crate) fn tls_front(mock: &str) -> Self {
        let settings = format!(
            "access_log off; ssl_protocols TLSv1.3;
            ssl_certificate \"{CERTIFICATE}\"; ssl_certificate_key \"{KEY}\";"
        );
        Self::nginx("https", mock, &settings)
    }

    /// One process that buffers neither requests nor replies, and listens with this `scheme`.
    /// Without `multi_accept`, a busy nginx leaves new connections waiting until they time out.
    fn nginx(scheme: &str, upstream: &str, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let ssl = if scheme == "https" { "ssl" } else { "" };
        let (upstream_scheme, upstream) = upstream.split_once("://").unwrap();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let temporary = temporary
            .map(|name| format!("{name}_temp_path {name};"))
            .concat();
        let config = format!(
            r#"user root; daemon off; master_process off; pid nginx.pid;
            events {{ worker_connections 32768; multi_accept on; }}
            http {{
                client_max_body_size 0; {temporary} {settings}
                upstream provider {{ server {upstream}; keepalive 32; }}
                server {{ listen {address} {ssl} backlog=4096; location / {{
                    proxy_pass {upstream_scheme}://provider; proxy_http_version 1.1;
                    proxy_set_header Connection "";
                    proxy_buffering off; proxy_request_buffering off;
                }} }}
            }}"#
        );
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("nginx");
        nginx
            .arg("-p")
            .arg(folder.path())
            .args(["-c", "nginx.conf", "-e", "stderr"]);
        let mut proxy = Self {
            child: nginx.spawn().expect("this benchmark needs nginx on PATH"),
            url: format!("{scheme}://{address}"),
            _folder: folder,
        };
        while TcpStream::connect(address).is_err() {
            assert!(
                proxy.child.try_wait().unwrap().is_none(),
                "nginx did not start"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        proxy
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn resident_mib(&self) -> f64 {
        super::status_kib(self.id(), "VmRSS") as f64 / 1024.0
    }

    pub(crate) fn open_files(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.id()))
            .unwrap()
            .count()
    }

    /// User and system time so far, of all of its threads.
    pub(crate) fn cpu_time(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id())).unwrap();
        let times = threads.map(|thread| {
            let counts = fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
            Duration::from_nanos(counts.split(' ').next().unwrap().parse().unwrap())
        });
        times.sum()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
