//! What reaches the provider, and what the summary says of it.

use super::*;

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
        (
            "openrouter",
            "/api/v1",
            "/api",
            "deepseek/deepseek-v4-pro-0813",
        ),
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
            summary(&running.finish().await),
            "dsh-mimic: 2 conversations bootstrapped\n  request 1 looks exact\n  unknown host: shell run_command; name any other \
             file tool in `read_tool`, `write_tool` or `edit_tool`\n  tokens: 200 in (75% cache hits), 14 out\n"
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
        summary(&running.finish().await),
        "dsh-mimic: 0 conversations bootstrapped\n  1 request failed with 402: the account's balance is empty\n"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_inside_a_run_sends_the_outer_token_only_to_the_outer_proxy() {
    let mock = mock().await;
    let outer = format!(
        "SECOND_KEY=sk-second {RUN} --provider deepseek --upstream {} any",
        mock.url()
    );
    let inner = |flags: &str| {
        let program = env!("CARGO_BIN_EXE_dsh-mimic");
        let script = format!("exec '{program}' run --preset native {flags} -- sh recorder");
        let home = home_with("any", &script);
        home.write("recorder", RECORDER);
        home
    };
    let provider = format!("--provider deepseek --upstream {}", mock.url());
    for (flags, variable) in [
        ("", "DEEPSEEK_API_KEY"),
        ("--key-variable OPENAI_API_KEY", "OPENAI_API_KEY"),
    ] {
        let home = inner(&format!("{provider} {flags}"));
        let ran = home.run(&outer, "").await;
        ran.assert_fails_saying(&[&format!("{variable} holds no key"), "--key-variable"]);
    }

    for (flags, key) in [
        (
            &*format!("{provider} --key-variable SECOND_KEY"),
            "Bearer sk-second",
        ),
        (
            "--upstream $OPENAI_BASE_URL --key-variable OPENAI_API_KEY",
            "Bearer sk-real",
        ),
    ] {
        let running = Running::start(inner(flags), &outer).await;
        assert_eq!(running.chat("deepseek-v4-pro").await, 200);
        let sent = mock.requests().pop().unwrap();
        assert_eq!(sent.header("authorization"), Some(key));
        running.finish().await;
    }
}

#[tokio::test]
async fn an_older_build_is_named_as_such() {
    let line = format!("{RUN} --provider openrouter --model deepseek/deepseek-v4-pro any");
    let ran = Running::recorder("any", &line).await.finish().await;
    assert!(
        summary(&ran).contains("older build of V4 Pro, the April preview"),
        "{ran:?}"
    );
}

#[tokio::test]
async fn the_summary_has_the_line_that_makes_a_shell_usable() {
    let mock = mock().await;
    let running = Running::recorder("any", &format!("{RUN} --upstream {} any", mock.url())).await;
    let mut body = crate::support::first_request();
    body["tools"] = json!([crate::support::tool("bash", &["command", "cwd"])]);
    let url = running.variable("OPENAI_BASE_URL") + "/chat/completions";
    send(http::Request::post(url), body).await;
    let line = r#"shell_tool = { name = "bash", argument = "command", fixed = { cwd = "VALUE" } }"#;
    let ran = running.finish().await;
    assert!(summary(&ran).contains(line), "{ran:?}");
}

#[tokio::test]
async fn the_summary_names_a_model_that_the_agent_chose_itself() {
    let mock = mock().await;
    let running = Running::recorder("any", &format!("{RUN} --upstream {} any", mock.url())).await;
    running.chat("deepseek-flash").await;
    let ran = running.finish().await;
    assert!(
        summary(&ran).contains(r#"asked for "deepseek-flash". Give its own"#),
        "{ran:?}"
    );
}
