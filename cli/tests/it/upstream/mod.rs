//! The way to the upstream, against servers that are scripted byte by byte.
//!
//! `upstream.test` is a name that only the loopback proxies of these tests ever see.

mod client;
mod endings;
// Some of these peers serve only tests that need Linux.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod peers;
mod pool;
mod proxies;
mod replies;
mod sharing;

use std::time::Duration;

use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStderr},
    time::timeout,
};

use super::Home;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// How `all_proxy` is named in an error. Windows ignores the case of a variable's name.
const ALL_PROXY: &str = if cfg!(windows) {
    "ALL_PROXY"
} else {
    "all_proxy"
};

struct Serve {
    _home: Home,
    _child: Child,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    log: Lines<BufReader<ChildStderr>>,
    url: String,
}

impl Serve {
    async fn start(variables: &str, upstream: &str) -> Self {
        let home = home();
        let mut child = home.spawn(&serve_line(variables, upstream));
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let first = log.next_line().await.unwrap().unwrap();
        let (_, url) = first.split_once("listening on ").expect(&first);
        Self {
            url: url.into(),
            _home: home,
            _child: child,
            log,
        }
    }

    async fn post(&self, body: impl ToString) -> reqwest::Response {
        post(&self.url, body).await
    }

    async fn ask(&self) -> (u16, String) {
        let response = self.post("{}").await;
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

async fn post(base: &str, body: impl ToString) -> reqwest::Response {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let url = format!("{base}/chat/completions");
    let request = http.build().unwrap().post(url).body(body.to_string());
    timeout(PATIENCE, request.send()).await.unwrap().unwrap()
}

fn serve_line(variables: &str, upstream: &str) -> String {
    format!(
        "{variables} serve --listen 127.0.0.1:0 --preset mimic --upstream {upstream} --journal journal"
    )
}

/// `SSL_CERT_FILE=ours.pem` trusts the servers of these tests.
fn home() -> Home {
    let home = Home::new();
    home.write("ours.pem", peers::CERTIFICATE);
    home
}
