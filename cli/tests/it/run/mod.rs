//! `run`, with scripts for agents.

mod everyday;
#[cfg(unix)]
mod pointing;
#[cfg(unix)]
mod process;
mod requests;
#[cfg(unix)]
mod safety;
#[cfg(unix)]
mod saved_settings;
mod summary;
mod switching;
#[cfg(windows)]
mod windows;

use std::path::Path;

use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use super::{Home, Ran};

#[cfg(windows)]
const RUN: &str = "PATH=bin TMP=tmp DEEPSEEK_API_KEY=sk-real OPENROUTER_API_KEY=sk-real \
                   OPENCODE_API_KEY=sk-real run --preset anchor";
#[cfg(unix)]
const RUN: &str = "PATH=bin:/usr/bin:/bin TMPDIR=tmp DEEPSEEK_API_KEY=sk-real OPENROUTER_API_KEY=sk-real \
                   OPENCODE_API_KEY=sk-real run --preset anchor";

/// Records how it was started, and then runs until its stdin closes.
const RECORDER: &str = if cfg!(windows) {
    "set >variables\r\necho ready\r\nset /p line=\r\nexit 0"
} else {
    r#"env >variables; printf '%s\n' "$@" >arguments; echo ready; read -r _; exit 0"#
};

#[cfg(windows)]
fn home_with(name: &str, script: &str) -> Home {
    let home = Home::new();
    home.write(
        &format!("bin/{name}.cmd"),
        format!("@echo off\r\n{script}\r\n"),
    );
    std::fs::create_dir(home.path().join("tmp")).unwrap();
    home
}

#[cfg(unix)]
fn home_with(name: &str, script: &str) -> Home {
    let home = Home::new();
    // A shell writes it: a file that this process has open may be busy in another test's fork.
    let write = r#"mkdir bin tmp; printf '#!/bin/sh\n%s\n' "$1" >"bin/$0"; chmod +x "bin/$0""#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", write, name, script]);
    assert!(shell.current_dir(home.path()).status().unwrap().success());
    home
}

struct Running {
    home: Home,
    child: Child,
}

impl Running {
    async fn start(home: Home, line: &str) -> Self {
        Self::once_ready(home.spawn(line), home).await
    }

    async fn once_ready(mut child: Child, home: Home) -> Self {
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        if lines.next_line().await.unwrap().is_none() {
            panic!("{:?}", child.wait_with_output().await);
        }
        Self { home, child }
    }

    async fn recorder(name: &str, line: &str) -> Self {
        Self::start(home_with(name, RECORDER), line).await
    }

    fn read(&self, file: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.home.path().join(file)).unwrap()
    }

    fn variable(&self, name: &str) -> String {
        let (variables, start) = (self.read("variables"), format!("{name}="));
        let value = variables.lines().find_map(|line| line.strip_prefix(&start));
        value.expect(name).into()
    }

    #[cfg(unix)]
    fn arguments(&self) -> Vec<String> {
        self.read("arguments").lines().map(String::from).collect()
    }

    /// Sends a first request as an agent that is logged in with its vendor.
    async fn ask(&self, url: &str, model: &str) -> u16 {
        let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
        let tool = if url.ends_with("/messages") {
            json!({"name": "run_command", "input_schema": schema})
        } else {
            json!({"type": "function", "function": {"name": "run_command", "parameters": schema}})
        };
        let body = json!({"model": model, "tools": [tool], "messages": [{"role": "user", "content": "Hi"}]});
        let mut request = http::Request::post(url).header("content-type", "application/json");
        for name in LOGIN_HEADERS {
            request = request.header(name, "Bearer vendor");
        }
        send(request, body).await
    }

    async fn chat(&self, model: &str) -> u16 {
        let url = self.variable("OPENAI_BASE_URL") + "/chat/completions";
        self.ask(&url, model).await
    }

    async fn finish(mut self) -> Ran {
        drop(self.child.stdin.take());
        let ran = self.child.wait_with_output().await.unwrap().into();
        let left = self.home.path().join("tmp").read_dir().unwrap().count();
        assert_eq!(left, 0, "{ran:?}");
        ran
    }
}

/// What `run` printed after the notice of an unknown program.
fn summary(ran: &Ran) -> &str {
    ran.stderr.split_once("'NAME={model}'\n").unwrap().1
}

const LOGIN_HEADERS: [&str; 4] = ["authorization", "x-api-key", "cookie", "chatgpt-account-id"];

async fn send(request: http::request::Builder, body: Value) -> u16 {
    use http_body_util::{BodyExt, Full};
    use hyper_util::{client::legacy::Client, rt::TokioExecutor};
    let client = Client::builder(TokioExecutor::new()).build_http::<Full<bytes::Bytes>>();
    let request = request.body(body.to_string().into()).unwrap();
    let (head, body) = client.request(request).await.unwrap().into_parts();
    body.collect().await.unwrap();
    head.status.as_u16()
}

async fn mock() -> MockProvider {
    let reply = |_: &_| MockReply::text("Hello").with_usage(100, 75, 7);
    MockProvider::builder()
        .with_responder(reply)
        .start()
        .await
        .unwrap()
}
