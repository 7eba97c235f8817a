//! `run`, with shell scripts for agents.

use std::{os::unix::fs::PermissionsExt, path::Path};

use dsh_mimic_mock::{MockProvider, MockReply};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use super::{Home, Ran, signal};

const RUN: &str = "PATH=bin:/usr/bin:/bin TMPDIR=tmp DEEPSEEK_API_KEY=sk-real OPENROUTER_API_KEY=sk-real \
                   OPENCODE_API_KEY=sk-real run --preset anchor";

/// Records how it was started, and then runs until its stdin closes.
const RECORDER: &str =
    r#"env >variables; printf '%s\n' "$@" >arguments; echo ready; read -r _; exit 0"#;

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
        let mut child = home.spawn(line);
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

    fn arguments(&self) -> Vec<String> {
        self.read("arguments").lines().map(String::from).collect()
    }

    /// Sends a first request as an agent that is logged in with its vendor.
    async fn ask(&self, url: &str, model: &str) -> u16 {
        let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
        let tool = if url.ends_with("/messages") {
            json!({"name": "bash", "input_schema": schema})
        } else {
            json!({"type": "function", "function": {"name": "bash", "parameters": schema}})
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

#[tokio::test]
async fn each_provider_gets_its_paths_its_model_and_its_key_alone() {
    for (provider, base, messages, model) in [
        ("deepseek", "", "/anthropic", "deepseek-v4-pro"),
        ("deepseek", "/v1", "/anthropic", "deepseek-v4-pro"),
        (
            "opencode-go",
            "/go/openai/v1",
            "/go/anthropic",
            "deepseek-v4-pro",
        ),
        ("openrouter", "/api/v1", "/api", "deepseek/deepseek-v4-pro"),
    ] {
        let mock = mock().await;
        let line = format!(
            "{RUN} --provider {provider} --upstream {}{base} -- any",
            mock.url()
        );
        let running = Running::recorder("any", &line).await;
        assert_eq!(running.variable("OPENAI_MODEL"), model);
        assert_eq!(running.chat(model).await, 200);
        let url = running.variable("ANTHROPIC_BASE_URL") + "/v1/messages";
        assert_eq!(running.ask(&url, model).await, 200);

        let requests = mock.requests();
        assert_eq!(requests[0].path(), format!("{base}/chat/completions"));
        assert_eq!(requests[1].path(), format!("{messages}/v1/messages"));
        for (request, api_key) in requests.iter().zip([None, Some("sk-real")]) {
            let headers = LOGIN_HEADERS.map(|name| request.header(name));
            assert_eq!(headers, [Some("Bearer sk-real"), api_key, None, None]);
        }
        assert_eq!(
            running.finish().await.stderr,
            "dsh-mimic: 2 conversations bootstrapped\n  tokens: 200 in (75% cache hits), 14 out\n"
        );
    }
}

#[tokio::test]
async fn only_the_token_opens_the_proxy_and_a_keyless_upstream_gets_no_key() {
    let mock = mock().await;
    let running = Running::recorder("any", &format!("{RUN} --upstream {} any", mock.url())).await;
    let token = running.variable("OPENAI_API_KEY");
    let url = running
        .variable("OPENAI_BASE_URL")
        .replace(&token, "chat/completions");
    assert_eq!(running.ask(&url, "deepseek-v4-pro").await, 401);
    assert!(mock.requests().is_empty());

    let request = http::Request::post(url).header("authorization", format!("Bearer {token}"));
    let body = json!({"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "Hi"}]});
    assert_eq!(
        send(request.header("content-type", "application/json"), body).await,
        200
    );
    assert_eq!(mock.requests()[0].header("authorization"), None);
    assert!(
        running
            .finish()
            .await
            .stderr
            .contains("1 request failed with 401")
    );
}

#[tokio::test]
async fn the_chosen_model_is_a_target_unless_the_user_set_targets() {
    let mock = mock().await;
    for (targets, said) in [
        ("", "1 conversation bootstrapped"),
        (
            "DSH_MIMIC_TARGETS=another",
            "1 request passed untouched (not-targeted)",
        ),
    ] {
        let line = format!(
            "{targets} {RUN} --upstream {} --model deepseek-flash any",
            mock.url()
        );
        let running = Running::recorder("any", &line).await;
        assert_eq!(running.chat(&running.variable("OPENAI_MODEL")).await, 200);
        let ran = running.finish().await;
        assert!(ran.stderr.contains(said), "{ran:?}");
    }
}

#[tokio::test]
async fn a_refused_first_request_is_no_bootstrap() {
    let mock = MockProvider::start([MockReply::error(402, "No balance")])
        .await
        .unwrap();
    let running = Running::recorder("any", &format!("{RUN} --upstream {} any", mock.url())).await;
    assert_eq!(running.chat("deepseek-v4-pro").await, 402);
    assert_eq!(
        running.finish().await.stderr,
        "dsh-mimic: 0 conversations bootstrapped\n  1 request failed with 402\n"
    );
}

#[tokio::test]
async fn what_is_missing_is_named_before_anything_starts() {
    let home = home_with("any", ": >started");
    for (line, said) in [
        (
            "run --preset anchor --journal started -- bin/any",
            "set DEEPSEEK_API_KEY",
        ),
        (
            "DEEPSEEK_API_KEY= run --preset anchor -- bin/any",
            "DEEPSEEK_API_KEY: the key is blank",
        ),
        (
            "run --preset anchor --key-variable MINE -- bin/any",
            "set MINE",
        ),
        (
            "DEEPSEEK_API_KEY=k run --preset anchor --journal started -- absent",
            "`absent`",
        ),
        ("DEEPSEEK_API_KEY=k run -- bin/any", "--preset"),
    ] {
        home.run(line, "").await.assert_fails_saying(&[said]);
        assert!(!home.path().join("started").exists());
    }
}

#[tokio::test]
async fn the_streams_and_the_exit_code_are_the_agents() {
    for (script, code) in [("cat; exit 7", 7), ("cat; kill -KILL $$", 137)] {
        let ran = home_with("any", script)
            .run(&format!("{RUN} any"), "typed")
            .await;
        assert_eq!((ran.code, &*ran.stdout), (Some(code), "typed"));
        assert!(
            ran.stderr
                .contains("no request for a reply reached the proxy")
        );
    }
}

#[tokio::test]
async fn a_signal_to_stop_is_passed_on_and_the_files_are_removed() {
    for (name, code) in [("TERM", 3), ("HUP", 129)] {
        let home = home_with(
            "any",
            "trap 'exit 3' TERM; echo ready; while sleep 0.05; do :; done",
        );
        let running = Running::start(home, &format!("{RUN} any")).await;
        signal(&running.child, name);
        assert_eq!(running.finish().await.code, Some(code));
    }
}

#[tokio::test]
async fn an_agent_that_survives_ctrl_c_keeps_its_proxy() {
    let mock = mock().await;
    let home = home_with("any", &format!("trap '' INT; {RECORDER}"));
    let running = Running::start(home, &format!("{RUN} --upstream {} any", mock.url())).await;
    signal(&running.child, "INT");
    assert_eq!(running.chat("deepseek-v4-pro").await, 200);
    assert_eq!(running.finish().await.code, Some(0));
}

#[tokio::test]
async fn no_agent_gets_the_key_and_no_command_line_the_token() {
    for name in ["claude", "codex", "opencode", "pi", "qwen", "any"] {
        let line = format!("no_proxy=example.test {RUN} -- {name} -p task");
        let running = Running::recorder(name, &line).await;
        let token = running.variable("DEEPSEEK_API_KEY");
        assert!(token != "sk-real" && !running.read("arguments").contains(&token));
        assert!(running.arguments().ends_with(&["-p".into(), "task".into()]));
        assert_eq!(running.variable("NO_PROXY"), "example.test,127.0.0.1");
        let mut folders = running.home.path().join("tmp").read_dir().unwrap();
        let folder = folders.next().unwrap().unwrap().metadata().unwrap();
        assert_eq!(folder.permissions().mode() & 0o777, 0o700);
        running.finish().await;
    }
}

#[tokio::test]
async fn a_users_own_overrides_are_kept_under_ours() {
    let theirs = r#"{"theme":"dark","env":{"ANTHROPIC_BASE_URL":"x","MINE":"1"},}"#;
    for option in [
        format!("--settings {theirs}"),
        "--settings=mine.json".into(),
    ] {
        let home = home_with("claude", RECORDER);
        home.write("mine.json", format!("\u{feff}// Mine\r\n{theirs}"));
        let running = Running::start(home, &format!("{RUN} -- claude {option}")).await;
        let [_, file] = running.arguments().try_into().unwrap();
        let settings: Value = running.read(file).parse().unwrap();
        assert_eq!(
            [&settings["theme"], &settings["env"]["MINE"]],
            ["dark", "1"]
        );
        assert_eq!(
            settings["env"]["ANTHROPIC_BASE_URL"],
            running.variable("ANTHROPIC_BASE_URL")
        );
        running.finish().await;
    }

    let line =
        format!(r#"OPENCODE_CONFIG_CONTENT={{"share":"disabled","model":"x"}} {RUN} opencode"#);
    let running = Running::recorder("opencode", &line).await;
    let settings: Value = running.variable("OPENCODE_CONFIG_CONTENT").parse().unwrap();
    assert_eq!(
        [&settings["share"], &settings["model"]],
        ["disabled", "deepseek/deepseek-v4-pro"]
    );
    running.finish().await;

    let home = home_with("qwen", RECORDER);
    home.write(
        "etc/settings.json",
        r#"{"security":{"folderTrust":{"enabled":true}}}"#,
    );
    let line = format!("QWEN_CODE_SYSTEM_SETTINGS_PATH=etc/settings.json {RUN} qwen");
    let running = Running::start(home, &line).await;
    let file = running.variable("QWEN_CODE_SYSTEM_SETTINGS_PATH");
    let settings: Value = running.read(file).parse().unwrap();
    assert_eq!(settings["security"]["folderTrust"]["enabled"], true);
    assert_eq!(
        running.variable("QWEN_CODE_SYSTEM_DEFAULTS_PATH"),
        "etc/system-defaults.json"
    );
    running.finish().await;
}

#[tokio::test]
async fn our_arguments_go_where_the_agent_reads_them() {
    let running = Running::recorder("codex", &format!("{RUN} -- codex exec -c a=1 -- -c x")).await;
    let arguments = running.arguments().join(" ");
    assert!(
        arguments.starts_with("exec -c a=1 -c model_providers."),
        "{arguments}"
    );
    assert!(arguments.ends_with(" -- -c x"));
    running.finish().await;

    let running = Running::recorder("pi", &format!("{RUN} -- pi install x")).await;
    assert_eq!(running.arguments(), ["install", "x"]);
    running.finish().await;
}
