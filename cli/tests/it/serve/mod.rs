mod metrics;
mod streams;

use dsh_mimic_mock::{Dialect, Fault, MockProvider, MockReply};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader, Lines},
    net::{TcpSocket, TcpStream},
    process::ChildStderr,
};

use super::*;
use crate::{api::*, support::*};

struct Proxy {
    home: Home,
    #[cfg_attr(not(unix), allow(dead_code))]
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
    url: String,
    http: reqwest::Client,
}

impl Proxy {
    async fn start(upstream: &str, flags: &str) -> Self {
        let home = Home::new();
        let mut child = home.spawn(&format!(
            "serve --listen 127.0.0.1:0 --preset mimic --upstream {upstream} {flags}"
        ));
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let url = log
            .next_line()
            .await
            .unwrap()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .to_owned();
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self {
            home,
            child,
            log,
            url,
            http,
        }
    }

    async fn post(&self, path: &str, body: impl ToString) -> reqwest::Response {
        self.http
            .post(format!("{}{path}", self.url))
            .bearer_auth("sk-secret")
            .body(body.to_string())
            .send()
            .await
            .unwrap()
    }

    /// Sends bytes that no client library would, and gives the reply.
    async fn raw(&self, head: &str) -> String {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://"))
            .await
            .unwrap();
        socket
            .write_all(format!("{head}\r\nConnection: close\r\n\r\n").as_bytes())
            .await
            .unwrap();
        let mut reply = vec![0; 4096];
        let length = socket.read(&mut reply).await.unwrap();
        String::from_utf8_lossy(&reply[..length]).into()
    }

    async fn next_log(&mut self) -> String {
        self.log.next_line().await.unwrap().unwrap()
    }
}

async fn json_of(response: reqwest::Response) -> Value {
    response.text().await.unwrap().parse().unwrap()
}

fn streamed() -> Value {
    let mut request = first_request();
    request["stream"] = true.into();
    request
}

#[tokio::test]
async fn a_remote_address_must_be_allowed() {
    let home = Home::new();
    let line = "serve --upstream http://127.0.0.1 --preset mimic --listen 0.0.0.0:0";
    home.run(line, "")
        .await
        .assert_fails_saying(&["--allow-remote"]);
}

#[tokio::test]
async fn a_conversation_is_bootstrapped_logged_counted_and_journaled() {
    let script = [
        MockReply::tool_call("bash", "{}").with_reasoning("We need it."),
        MockReply::text("Done."),
    ];
    let mock = MockProvider::builder()
        .with_key("sk-secret")
        .with_script(script)
        .start()
        .await
        .unwrap();
    let mut proxy = Proxy::start(&format!("{}/base/", mock.url()), "--journal j.jsonl").await;
    for (body, logged) in [
        (streamed(), "bootstrap (first-request)"),
        (second_request(), "execute (promoted)"),
    ] {
        proxy
            .post("/v1/chat/completions?key=sk-secret", body)
            .await
            .text()
            .await
            .unwrap();
        assert_eq!(
            proxy.next_log().await,
            format!("POST /v1/chat/completions custom/{MODEL} {logged} -> 200")
        );
    }
    assert_eq!(proxy.post("/other", "x").await.status(), 404);

    let requests = mock.requests();
    assert_eq!(
        requests[0].path(),
        "/base/v1/chat/completions?key=sk-secret"
    );
    assert_eq!(requests[0].tool_names(), ["bash", "str_replace_editor"]);
    assert_eq!(
        (requests[2].path(), requests[2].body()),
        ("/base/other", &b"x"[..])
    );
    let health = json_of(
        proxy
            .http
            .get(format!("{}/healthz", proxy.url))
            .send()
            .await
            .unwrap(),
    )
    .await;
    assert_eq!(
        health["decisions"],
        json!({"bootstrap": 1, "execute": 1, "pass": 1})
    );
    let journal = proxy.home.path().join("j.jsonl");
    until(|| {
        std::fs::read_to_string(&journal)
            .unwrap()
            .matches("\"stopReason\"")
            .count()
            >= 2
    })
    .await;
    let stats = proxy.home.run("stats j.jsonl --json", "").await.json();
    assert_eq!(
        json!([
            stats[0]["stopReasons"],
            stats[0]["phrases"]["exact"]["We need"]
        ]),
        json!([{"stop": 1, "toolUse": 1}, 1])
    );
}

#[tokio::test]
async fn rewrite_with_a_provider_shows_what_the_proxy_sends() {
    let mut body = second_request();
    body["max_completion_tokens"] = 500.into();
    let (home, body) = (Home::new(), body.to_string());
    let by_default = home.run("rewrite --preset mimic", &body).await.stdout;
    assert!(!by_default.contains("max_completion_tokens"));

    for (provider, is_fitted) in [("deepseek", true), ("opencode-go", true), ("custom", false)] {
        let mock = MockProvider::start([MockReply::text("ok")]).await.unwrap();
        let flags = format!("--provider {provider}");
        let proxy = Proxy::start(mock.url(), &flags).await;
        proxy.post("/chat/completions", &body).await;
        let shown = home
            .run(&format!("rewrite --preset mimic {flags}"), &body)
            .await
            .stdout;
        assert_eq!(mock.requests()[0].body(), shown.as_bytes());
        assert_eq!(shown == by_default, is_fitted);
    }
}

#[tokio::test]
async fn two_proxies_send_what_one_would() {
    for (api, path) in ALL
        .into_iter()
        .zip(["/chat/completions", "/v1/messages", "/responses"])
    {
        let mock = MockProvider::builder()
            .with_dialect(Dialect::OpenCodeGo)
            .with_responder(|_| MockReply::text("ok"));
        let mock = mock.start().await.unwrap();
        let start = || Proxy::start(mock.url(), "--provider opencode-go");
        let proxies = [start().await, start().await];
        for order in [[0, 0, 0, 0], [0, 1, 0, 1]] {
            let mut body = api.request(
                "Rules.",
                "<system-reminder>x</system-reminder>\nfix it".into(),
                api.tools(&[("Bash", "command")]),
            );
            for at in order {
                assert_eq!(proxies[at].post(path, &body).await.status(), 200);
                api.add_call(&mut body, "Bash", json!({"command": "ls"}));
            }
        }
        let requests = mock.requests();
        let bodies: Vec<_> = requests.iter().map(|request| request.body()).collect();
        assert_eq!(bodies[..4], bodies[4..]);
        assert!(requests.iter().all(|r| r.header("x-opencode-session") == requests[0].header("x-opencode-session")));
    }
}

#[tokio::test]
async fn only_the_upstream_is_reached_and_hop_headers_stay_behind() {
    let elsewhere = MockProvider::start([]).await.unwrap();
    let redirect = MockReply::raw(307, "text/plain", "")
        .with_header("location", elsewhere.url())
        .with_header("keep-alive", "1");
    let mock = MockProvider::start([redirect]).await.unwrap();
    let proxy = Proxy::start(mock.url(), "").await;
    let response = proxy.post("/chat/completions", first_request()).await;
    assert_eq!(
        (
            response.status().as_u16(),
            response.headers().get("keep-alive")
        ),
        (307, None)
    );

    let other = elsewhere.url().trim_start_matches("http://");
    let headers = format!(
        "Host: {other}\r\nConnection: x-hop\r\nX-Hop: 1\r\nProxy-Authorization: p\r\nX-Kept: 1"
    );
    proxy
        .raw(&format!("GET http://{other}/models HTTP/1.1\r\n{headers}"))
        .await;
    proxy
        .raw(&format!("GET //{other}/models HTTP/1.1\r\nHost: localhost"))
        .await;
    for line in [
        format!("CONNECT {other}"),
        "GET /a/../b".into(),
        "GET /%2E%2e/b".into(),
    ] {
        assert!(
            proxy
                .raw(&format!("{line} HTTP/1.1\r\nHost: localhost"))
                .await
                .starts_with("HTTP/1.1 400"),
            "{line}"
        );
    }
    let seen = &mock.requests()[1];
    let host = mock.url().strip_prefix("http://");
    assert_eq!(
        ["x-hop", "proxy-authorization", "x-kept", "host"].map(|name| seen.header(name)),
        [None, None, Some("1"), host]
    );
    assert_eq!((mock.requests().len(), elsewhere.requests().len()), (3, 0));
}

#[tokio::test]
async fn its_own_errors_have_the_apis_shape() {
    // Bound but not listening, so the port stays ours and refuses.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut proxy = Proxy::start(&format!("http://{}", socket.local_addr().unwrap()), "").await;
    for (path, envelope) in [
        ("/chat/completions", Value::Null),
        ("/responses", Value::Null),
        ("/v1/messages", json!("error")),
        ("/anthropic/messages", json!("error")),
    ] {
        for (body, status, says) in [
            (first_request().to_string(), 502, "can't be reached"),
            (" ".repeat(65 << 20), 413, "64 MiB"),
        ] {
            let response = proxy.post(path, body).await;
            assert_eq!(response.status(), status);
            let error = json_of(response).await;
            assert!(
                error["type"] == envelope
                    && error["error"]["message"].as_str().unwrap().contains(says)
            );
            assert!(proxy.next_log().await.contains(says));
        }
    }
    let unsent = proxy
        .raw("POST /chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999")
        .await;
    assert!(unsent.starts_with("HTTP/1.1 413"));
}
