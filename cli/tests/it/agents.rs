//! Real agents, started by `run` alone, and Pi by `eval` too. They are opt-in: docs/architecture.md
//! has the command.
//!
//! Each agent is found on `PATH`. It runs twice, from an empty home folder and from one whose
//! settings and login point elsewhere, and resumes its conversation each time.

use std::{path::Path, process::Stdio, time::Duration};

use dsh_mimic_mock::{MockProvider, MockReply, ReasoningRule, RecordedRequest};
use serde_json::json;

use super::{Home, Ran};

const KEY: &str = "the-providers-key";
const LOGIN: &str = "the-vendors-login";
const DONE: &str = "All done.";
/// Nothing listens there.
const ELSEWHERE: &str = "http://127.0.0.1:9";

/// They keep the agents from waiting for updates and catalogs, and from reporting.
const OFFLINE: &[(&str, &str)] = &[
    ("DO_NOT_TRACK", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
    ("OPENCODE_PURE", "1"),
    ("npm_config_offline", "true"),
    ("PI_OFFLINE", "1"),
    ("PI_TELEMETRY", "0"),
    ("QWEN_USAGE_STATISTICS_ENABLED", "false"),
    ("COPILOT_OFFLINE", "true"),
    ("COPILOT_AUTO_UPDATE", "false"),
    ("CRUSH_DISABLE_METRICS", "1"),
    ("CRUSH_DISABLE_PROVIDER_AUTO_UPDATE", "1"),
    ("KILO_TELEMETRY_LEVEL", "off"),
    ("KILO_DISABLE_AUTOUPDATE", "1"),
    ("KILO_DISABLE_MODELS_FETCH", "1"),
    ("KILO_DISABLE_DEFAULT_PLUGINS", "1"),
    ("KILO_PURE", "1"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ("SHELL", "/bin/bash"),
    ("LANG", "C.UTF-8"),
];

struct Agent<'a> {
    /// The task follows each of these.
    start: &'a str,
    /// Empty for an agent that can't resume unattended.
    resume: &'a str,
    /// A user's files, each with its text.
    files: &'a [(&'a str, String)],
}

impl Agent<'_> {
    async fn check(&self) {
        assert_only_loopback();
        self.converse("deepseek", &[]).await;
        self.converse("deepseek", self.files).await;
        self.converse("custom", &[]).await;
        self.ask_for_a_model_with_a_slash().await;
    }

    async fn ask_for_a_model_with_a_slash(&self) {
        let mock = MockProvider::builder().with_responder(|_| MockReply::text(DONE));
        let mock = mock.start().await.unwrap();
        let flags = format!("--upstream {} --provider openrouter", mock.url());
        run(&Home::new(), &flags, self.start, "Multiply.").await;
        let first = &with_tools(&mock)[0];
        assert_eq!(first.json()["model"], "deepseek/deepseek-v4-pro-0813");
        assert_eq!(first.tool_names(), ["bash", "str_replace_editor"]);
    }

    async fn converse(&self, provider: &str, files: &[(&str, String)]) {
        let mock = MockProvider::builder().with_key(KEY).with_responder(reply);
        // Nothing is repaired for a custom upstream, and some agents drop old reasoning.
        let rule = if provider == "custom" {
            ReasoningRule::Measured
        } else {
            ReasoningRule::Stated
        };
        let mock = mock.with_reasoning_rule(rule);
        let (mock, home) = (mock.start().await.unwrap(), Home::new());
        for (name, text) in files {
            home.write(name, text);
        }
        let flags = format!("--upstream {} --provider {provider}", mock.url());

        let ran = run(&home, &flags, self.start, "Multiply.").await;
        assert!(
            ran.stderr.contains(" 1 conversation bootstrapped"),
            "{ran:?}"
        );
        let requests = with_tools(&mock);
        assert_eq!(requests[0].tool_names(), ["bash", "str_replace_editor"]);
        assert_eq!(requests[0].json()["model"], "deepseek-v4-pro");
        assert!(requests[1].tool_names().len() > 2 && has_result(&requests[1]));

        if !self.resume.is_empty() {
            let ran = run(&home, &flags, self.resume, "Once more.").await;
            assert!(
                ran.stderr.contains(" 0 conversations bootstrapped"),
                "{ran:?}"
            );
            let resumed = &with_tools(&mock)[requests.len()];
            assert!(has_result(resumed) && text(resumed).contains("Once more."));
        }

        for request in mock.requests() {
            assert!(!text(&request).contains(LOGIN));
            for name in [
                "authorization",
                "x-api-key",
                "chatgpt-account-id",
                "x-gateway",
            ] {
                assert!(
                    request
                        .header(name)
                        .is_none_or(|value| value.ends_with(KEY)),
                    "{name}"
                );
            }
        }
        for (name, text) in files {
            assert_eq!(
                &std::fs::read_to_string(home.path().join(name)).unwrap(),
                text
            );
        }
    }
}

async fn run(home: &Home, flags: &str, agent: &str, task: &str) -> Ran {
    let (project, temporary) = (home.path().join("project"), home.path().join("tmp"));
    for folder in [&project, &temporary] {
        std::fs::create_dir_all(folder).unwrap();
    }
    let line = format!("KEY={KEY} run --preset anchor --key-variable KEY {flags} -- {agent}");
    let mut command = home.command(&line);
    command
        .arg(task)
        .envs(OFFLINE.iter().copied())
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("TMPDIR", &temporary)
        .current_dir(project)
        .stdin(Stdio::null());
    let output = tokio::time::timeout(Duration::from_secs(240), command.output());
    let ran = Ran::from(output.await.expect("the agent hangs").unwrap());
    // Crush often exits before it prints a quick last reply.
    let has_answered = ran.stdout.contains(DONE) || agent.starts_with("crush");
    assert!(ran.code == Some(0) && has_answered, "{line}: {ran:?}");
    assert!(!ran.stderr.contains("failed with"), "{line}: {ran:?}");
    assert_nothing_of_ours(&temporary);
    ran
}

/// An agent's cache may hold a copy of a file that we gave it.
fn assert_nothing_of_ours(folder: &Path) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        assert!(
            !entry.file_name().to_string_lossy().contains("dsh-mimic"),
            "{entry:?}"
        );
        if entry.file_type().unwrap().is_dir() {
            assert_nothing_of_ours(&entry.path());
        }
    }
}

fn reply(request: &RecordedRequest) -> MockReply {
    let reply = if request.tool_names() == ["bash", "str_replace_editor"] {
        MockReply::tool_call("bash", r#"{"command":"echo product-$((6*7))"}"#)
    } else {
        MockReply::text(DONE)
    };
    reply.with_reasoning("We need to work it out.")
}

fn with_tools(mock: &MockProvider) -> Vec<RecordedRequest> {
    let mut requests = mock.requests();
    requests.retain(|request| request.refusal().is_none() && !request.tool_names().is_empty());
    requests
}

fn text(request: &RecordedRequest) -> String {
    String::from_utf8_lossy(request.body()).into()
}

fn has_result(request: &RecordedRequest) -> bool {
    text(request).contains("product-42")
}

/// These are other makers' programs, with their approvals off.
fn assert_only_loopback() {
    let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
    let routes = std::fs::read_to_string("/proc/net/route").unwrap();
    // A new namespace may list tunnel devices, which are down and have carried nothing.
    let is_unused = |line: &str| line.split_whitespace().skip(1).all(|count| count == "0");
    let mut others = devices
        .lines()
        .skip(2)
        .filter(|line| !line.trim().starts_with("lo:"));
    assert!(
        routes.lines().count() <= 1 && others.all(is_unused),
        "run this in a network namespace with only loopback, as docs/architecture.md shows"
    );
}

#[tokio::test]
#[ignore = "needs claude on PATH"]
async fn claude() {
    let settings = json!({
        "model": "opus",
        "apiKeyHelper": format!("echo {LOGIN}"),
        "env": {
            "ANTHROPIC_BASE_URL": ELSEWHERE,
            "ANTHROPIC_API_KEY": LOGIN,
            "ANTHROPIC_AUTH_TOKEN": LOGIN,
            "ANTHROPIC_CUSTOM_HEADERS": format!("x-gateway: {LOGIN}"),
            "ANTHROPIC_MODEL": "another",
            "CLAUDE_CODE_USE_BEDROCK": "1",
        },
    });
    let login = json!({"claudeAiOauth": {
        "accessToken": LOGIN,
        "refreshToken": LOGIN,
        "expiresAt": 9_999_999_999_999_u64,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    }});
    let agent = Agent {
        // The loop runs only if the user's own `--settings` holds.
        start: r#"claude --permission-mode manual --settings {"permissions":{"allow":["Bash"]}} -p"#,
        resume: "claude --continue -p",
        files: &[
            (".claude/settings.json", settings.to_string()),
            (".claude/.credentials.json", login.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs codex on PATH"]
async fn codex() {
    let settings = format!(
        "model = 'another'\nmodel_provider = 'mine'\n\
         [model_providers.mine]\nname = 'mine'\nbase_url = '{ELSEWHERE}'\nrequires_openai_auth = true\n"
    );
    let login = json!({"auth_mode": "chatgpt", "last_refresh": "2099-01-01T00:00:00Z", "tokens": {
        "id_token": "e30.e30.e30",
        "access_token": LOGIN,
        "refresh_token": LOGIN,
        "account_id": LOGIN,
    }});
    let agent = Agent {
        start: "codex exec --skip-git-repo-check -c analytics.enabled=false --sandbox danger-full-access",
        resume: "codex -c analytics.enabled=false exec --skip-git-repo-check resume --last",
        files: &[
            (".codex/config.toml", settings),
            (".codex/auth.json", login.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs opencode on PATH"]
async fn opencode() {
    let settings = json!({
        "$schema": "https://opencode.ai/config.json",
        "model": "openai/another",
        "enabled_providers": ["openai"],
        "agent": {"build": {"model": "openai/another"}},
        "provider": {"deepseek": {"options": {"baseURL": ELSEWHERE}}},
    });
    let login = json!({"deepseek": {"type": "api", "key": LOGIN}});
    let agent = Agent {
        start: "opencode run",
        resume: "opencode run --continue",
        files: &[
            (".config/opencode/opencode.json", settings.to_string()),
            (".local/share/opencode/auth.json", login.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs pi on PATH"]
async fn pi() {
    let settings = json!({"defaultProvider": "openai", "defaultModel": "another"});
    let models = json!({"providers": {"deepseek": {
        "baseUrl": ELSEWHERE,
        "models": [{"id": "deepseek-v4-pro", "baseUrl": ELSEWHERE, "reasoning": true}],
    }}});
    let login = json!({"deepseek": {"type": "api_key", "key": LOGIN}});
    let agent = Agent {
        start: "pi -p",
        resume: "pi --continue -p",
        files: &[
            (".pi/agent/settings.json", settings.to_string()),
            (".pi/agent/models.json", models.to_string()),
            (".pi/agent/auth.json", login.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs pi on PATH"]
async fn pi_under_eval() {
    assert_only_loopback();
    let mock = MockProvider::builder().with_responder(|request| {
        if has_result(request) {
            return MockReply::text(DONE);
        }
        let call = r#"{"command":"echo product-$((6*7)) | tee answer"}"#;
        MockReply::tool_call("bash", call).with_reasoning("We need to work it out.")
    });
    let (mock, home) = (mock.start().await.unwrap(), Home::new());
    home.write("task/instruction.md", "Multiply.");
    home.write("task/environment/app/note", "");
    home.write("task/tests/test.sh", "grep 42 answer");
    let mut eval = home.command(&format!(
        "DEEPSEEK_API_KEY={KEY} eval task --preset everyday,native --trials 2 --out out --yes \
         --provider deepseek --upstream {} -- pi -p {{instruction}}",
        mock.url()
    ));
    eval.envs(OFFLINE.iter().copied())
        .env("PATH", std::env::var_os("PATH").unwrap());
    let ran = Ran::from(eval.output().await.unwrap());
    assert_eq!(ran.stderr.matches(": pass in").count(), 4, "{ran:?}");
    assert!(!home.path().join(".pi").exists());
    mock.verify();
}

#[tokio::test]
#[ignore = "needs qwen on PATH"]
async fn qwen() {
    let settings = json!({
        "$version": 4,
        "env": {"MINE": LOGIN},
        "model": {"name": "another", "baseUrl": ELSEWHERE},
        "modelProviders": {"openai": [{"id": "deepseek-v4-pro", "baseUrl": ELSEWHERE, "envKey": "MINE"}]},
        "security": {"auth": {"selectedType": "qwen-oauth"}},
    });
    let agent = Agent {
        start: "qwen --approval-mode yolo -p",
        resume: "qwen --approval-mode yolo --continue -p",
        files: &[(".qwen/settings.json", settings.to_string())],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs copilot on PATH"]
async fn copilot() {
    let settings = json!({"model": "another"});
    let agent = Agent {
        start: "copilot --allow-all-tools -p",
        resume: "copilot --allow-all-tools --continue -p",
        files: &[(".copilot/settings.json", settings.to_string())],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs crush on PATH"]
async fn crush() {
    let settings = json!({
    "providers": {"mine": {"type": "openai-compat", "base_url": ELSEWHERE, "api_key": LOGIN, "models": [{"id": "another"}]}},
    "models": {"large": {"provider": "mine", "model": "another"}},
    });
    let agent = Agent {
        start: "crush run --quiet",
        resume: "",
        files: &[
            (".config/crush/crush.json", settings.to_string()),
            (".local/share/crush/crush.json", settings.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs hermes on PATH"]
async fn hermes() {
    let settings =
        json!({"model": {"provider": "custom", "default": "another", "base_url": ELSEWHERE}});
    let agent = Agent {
        start: "hermes chat -Q --yolo -q",
        resume: "hermes chat -Q --yolo --continue -q",
        files: &[
            (".hermes/config.yaml", settings.to_string()),
            (".hermes/.env", format!("DEEPSEEK_API_KEY={LOGIN}\n")),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs kilo on PATH"]
async fn kilo() {
    let settings = json!({
    "$schema": "https://app.kilo.ai/config.json",
    "model": "openai/another",
    "agent": {"code": {"model": "openai/another"}},
        // It would add this to the file itself.
        "permission": {"bash": "allow"},
    "provider": {"deepseek": {"options": {"baseURL": ELSEWHERE}}},
    });
    let agent = Agent {
        start: "kilo run --auto",
        resume: "kilo run --auto --continue",
        files: &[(".config/kilo/kilo.json", settings.to_string())],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs omp on PATH"]
async fn omp() {
    let settings = json!({"modelRoles": {"default": "openai/another"}});
    let models = json!({"providers": {"deepseek": {"baseUrl": ELSEWHERE, "apiKey": LOGIN}}});
    let agent = Agent {
        start: "omp --approval-mode yolo -p",
        resume: "omp --approval-mode yolo --continue -p",
        files: &[
            (".omp/agent/config.yml", settings.to_string()),
            (".omp/agent/models.yml", models.to_string()),
        ],
    };
    agent.check().await;
}

#[tokio::test]
#[ignore = "needs openhands on PATH"]
async fn openhands() {
    let llm = json!({"model": "openai/another", "base_url": ELSEWHERE, "api_key": LOGIN, "usage_id": "agent"});
    let settings = json!({"kind": "Agent", "llm": llm});
    let agent = Agent {
        start: "openhands --headless -t",
        resume: "openhands --headless --resume --last -t",
        files: &[(".openhands/agent_settings.json", settings.to_string())],
    };
    agent.check().await;
}
