//! What `run` keeps from the agent and its programs, and what it refuses to start.

use super::*;

/// No test here expects a request to be sent on.
pub(super) fn run_line(variables: &str, agent: &str) -> String {
    format!("{variables} {RUN} --provider deepseek --upstream http://127.0.0.1:9 -- {agent}")
}

#[tokio::test]
async fn no_variable_holds_the_key_under_any_name() {
    let copies = r#"COPY=sk-real HEADER=Bearer:sk-real; NOTE=kept
        OPENCODE_CONFIG_CONTENT={"mcp":"sk-real"} KILO_CONFIG_CONTENT={"mcp":"sk-real"}"#;
    let names = "claude codex copilot crush hermes kilo omp opencode openhands pi qwen any";
    for name in names.split(' ') {
        let running = Running::recorder(name, &run_line(copies, name)).await;
        assert!(!running.read("variables").contains("sk-real"), "{name}");
        let token = running.variable("MIMIC_PROXY_TOKEN");
        assert_eq!(running.variable("HEADER"), format!("Bearer:{token};"));
        assert_eq!(running.variable("NOTE"), "kept");
        running.finish().await;
    }
}

#[tokio::test]
async fn a_stand_in_key_changes_no_value_that_only_contains_it() {
    let line = run_line("COPY=bin", "any").replace("sk-real", "bin");
    let running = Running::recorder("any", &line).await;
    assert_eq!(running.variable("PATH"), "bin:/usr/bin:/bin");
    assert_ne!(running.variable("COPY"), "bin");
    running.finish().await;
}

#[tokio::test]
async fn a_program_that_inherits_the_agents_url_is_refused() {
    for (name, variable, path, agent) in [
        (
            "claude",
            "ANTHROPIC_BASE_URL",
            "/v1/messages",
            "claude-cli/2.1",
        ),
        (
            "qwen",
            "OPENAI_BASE_URL",
            "/chat/completions",
            "QwenCode/0.24",
        ),
    ] {
        let mock = mock().await;
        let line = format!("{RUN} --provider deepseek --upstream {} {name}", mock.url());
        let running = Running::recorder(name, &line).await;
        let token = running.variable("MIMIC_PROXY_TOKEN");
        for (caller, key, status) in [
            ("Anthropic/Python", "own", 403),
            ("OpenAI/Python", token.as_str(), 403),
            (agent, "own", 403),
            (agent, token.as_str(), 200),
        ] {
            assert!(mock.requests().is_empty());
            let request = http::Request::post(running.variable(variable) + path)
                .header("user-agent", caller)
                .header("authorization", format!("Bearer {token}"))
                .header("x-api-key", key)
                .header("content-type", "application/json");
            let body = json!({"model": "deepseek-v4-pro", "messages": [{"role": "user", "content": "Hi"}]});
            assert_eq!(send(request, body).await, status, "{name} {caller}");
        }
        assert!(!mock.requests()[0].path().contains("only-for"));
        let ran = running.finish().await;
        assert!(ran.stderr.contains("not the coding agent's"), "{ran:?}");
    }
}

#[tokio::test]
async fn a_setting_or_option_that_would_bypass_the_proxy_is_refused() {
    let url = "\u{feff}export DEEPSEEK_BASE_URL = x\r\n";
    let comment = "# DEEPSEEK_BASE_URL=x\nDEEPSEEK_API_KEY=k";
    for (agent, file, text, cause) in [
        ("hermes", ".hermes/.env", url, Some(".env sets")),
        ("hermes", ".hermes/.env", comment, None),
        (
            "crush",
            ".crush.json",
            r#"{"models":{}}"#,
            Some(".crush.json"),
        ),
        ("crush", "crush.json", r#"{"options":{}}"#, None),
        ("crush run -m openai/x", "unread", "", Some("openai/x")),
        ("codex --oss", "unread", "", Some("--oss")),
        ("codex exec -- --oss", "unread", "", None),
        ("hermes --provider=nous", "unread", "", Some("nous")),
        ("kilo attach x", "unread", "", Some("attach")),
        ("omp --model openai/x", "unread", "", Some("openai/x")),
        ("opencode run --attach x", "unread", "", Some("--attach")),
        ("pi --provider openai", "unread", "", Some("openai")),
        ("qwen --auth-type gemini", "unread", "", Some("gemini")),
        ("pi --provider deepseek", "unread", "", None),
    ] {
        let home = home_with(agent.split(' ').next().unwrap(), "echo started");
        home.write(file, text);
        let ran = home.run(&run_line("", agent), "").await;
        assert_eq!(ran.stdout.is_empty(), cause.is_some(), "{agent}: {ran:?}");
        if let Some(cause) = cause {
            ran.assert_fails_saying(&[cause, "would bypass the proxy"]);
        }
    }
}

#[tokio::test]
async fn codex_never_skips_the_last_conversation_in_silence() {
    // An older conversation from `run`, and then this one.
    for (provider, source, folder, arguments, advice) in [
        ("openai", "cli", "", "resume --last", Some("`fork id-2`")),
        (
            "mine",
            "exec",
            "",
            "exec resume --last",
            Some("`exec fork id-2`"),
        ),
        ("openai", "cli", "bin", "resume --last --all", Some("id-2")),
        ("openai", "cli", "bin", "-C bin fork --last", Some("id-2")),
        ("openai", "cli", "bin", "resume --last", None),
        ("openai", "exec", "", "resume --last", None),
        ("openai", "cli", "", "resume id-1", None),
        ("dsh-mimic", "cli", "", "resume --last", None),
    ] {
        let home = home_with("codex", "echo started");
        for (id, provider, source, folder) in
            [(1, "dsh-mimic", "cli", ""), (2, provider, source, folder)]
        {
            let payload = json!({"id": format!("id-{id}"), "cwd": home.path().join(folder), "source": source, "model_provider": provider});
            let header = json!({"type": "session_meta", "payload": payload});
            home.write(
                &format!(".codex/sessions/2026/12/31/rollout-{id}.jsonl"),
                format!("{header}\n{{}}\n"),
            );
        }
        let ran = home
            .run(&run_line("", &format!("codex {arguments}")), "")
            .await;
        assert_eq!(
            ran.stdout.is_empty(),
            advice.is_some(),
            "{arguments}: {ran:?}"
        );
        if let Some(advice) = advice {
            ran.assert_fails_saying(&[advice]);
        }
    }
}
