//! Proxies as processes of their own. Linux only.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

/// It is killed when dropped.
pub(crate) struct Proxy {
    child: Child,
    pub(crate) url: String,
}

impl Proxy {
    pub(crate) fn serve(program: &str, upstream: &str) -> Self {
        let mut child = Command::new(program)
            .args(["serve", "--listen", "127.0.0.1:0", "--preset", "mimic"])
            .args(["--provider", "deepseek", "--upstream", upstream])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let greeting = log.next().unwrap().unwrap();
        std::thread::spawn(|| log.count());
        let url = greeting.rsplit(' ').next().unwrap().to_owned();
        Self { child, url }
    }

    /// One process that relays with no response buffering, and with these other `settings`.
    pub(crate) fn nginx(folder: &Path, upstream: &str, settings: &str) -> Option<Self> {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let upstream = upstream.trim_start_matches("http://");
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let temporary = temporary
            .map(|name| format!("{name}_temp_path {name};"))
            .concat();
        let config = format!(
            r#"user root; daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log access.log; client_max_body_size 0; {temporary} {settings}
                upstream provider {{ server {upstream}; keepalive 8; }}
                server {{ listen {address}; location / {{
                    proxy_pass http://provider; proxy_http_version 1.1;
                    proxy_set_header Connection ""; proxy_buffering off;
                }} }}
            }}"#
        );
        fs::write(folder.join("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("nginx");
        nginx
            .arg("-p")
            .arg(folder)
            .args(["-c", "nginx.conf", "-e", "stderr"]);
        let mut proxy = Self {
            child: nginx.spawn().ok()?,
            url: format!("http://{address}"),
        };
        while TcpStream::connect(address).is_err() {
            assert!(
                proxy.child.try_wait().unwrap().is_none(),
                "nginx did not start"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        Some(proxy)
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
