//! The variables, arguments and files that each agent is given.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[tokio::test]
async fn no_agent_gets_the_key_and_no_command_line_the_token() {
    let names = "claude codex copilot crush hermes kilo omp opencode openhands pi qwen any";
    for name in names.split(' ') {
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
        concat!(
            "\u{feff}// Mine\r\n",
            r#"{"security":{"folderTrust":{"enabled":true}},}"#
        ),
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

#[tokio::test]
async fn codex_gets_a_catalog_made_from_its_own_unless_the_user_has_one() {
    let entry = |prompt, mode: Value| json!({"base_instructions": prompt, "apply_patch_tool_type": "freeform", "tool_mode": mode});
    let bundled =
        json!({"models": [entry("Write code.", "code".into()), entry("Call tools.", Value::Null)]});
    let script = format!("[ \"$1\" = debug ] && exec echo '{bundled}'; {RECORDER}");
    let catalog_of = |running: &Running| {
        let arguments = running.arguments();
        let file = arguments
            .iter()
            .rev()
            .find_map(|it| it.strip_prefix("model_catalog_json=\""))?;
        Some(
            running
                .read(file.trim_end_matches('"'))
                .parse::<Value>()
                .unwrap(),
        )
    };

    let running = Running::start(home_with("codex", &script), &format!("{RUN} codex")).await;
    let ours = &catalog_of(&running).unwrap()["models"][0];
    assert_eq!(
        [&ours["slug"], &ours["base_instructions"]],
        ["deepseek-v4-pro", "Call tools."]
    );
    assert_eq!(ours["max_context_window"], 1_000_000);
    running.finish().await;

    for (file, arguments) in [
        (".codex/config.toml", ""),
        (".codex/work.config.toml", "exec --profile work"),
        ("unread.toml", "-c model_catalog_json=mine"),
    ] {
        let home = home_with("codex", &script);
        home.write(file, "model_catalog_json = 'mine'");
        let running = Running::start(home, &format!("{RUN} -- codex {arguments}")).await;
        assert_eq!(catalog_of(&running), None, "{file}");
        running.finish().await;
    }
}

#[tokio::test]
async fn env_sets_only_what_was_asked_for_and_without_it_the_variables_are_named() {
    let flags =
        r#"--model {token} --env A={url}/v1 --env B={"k":"{token}","m":"${m}"} --env C={model}"#;
    let running = Running::recorder("any", &format!("{RUN} {flags} any")).await;
    let (url, token) = (
        running.variable("MIMIC_PROXY_URL"),
        running.variable("MIMIC_PROXY_TOKEN"),
    );
    assert_eq!(running.variable("A"), format!("{url}/{token}/v1"));
    assert_eq!(
        running.variable("B"),
        format!(r#"{{"k":"{token}","m":"${{m}}"}}"#)
    );
    assert_eq!(running.variable("C"), "{token}");
    let variables = running.read("variables");
    assert!(!variables.contains("ANTHROPIC") && !variables.contains("OPENAI"));
    assert!(!running.finish().await.stderr.contains("unknown program"));

    let ran = home_with("any", "echo started >&2")
        .run(&format!("{RUN} any"), "")
        .await;
    let (before, _) = ran.stderr.split_once("started\n").unwrap();
    assert!(before.contains("`any` is an unknown program") && before.contains("ANTHROPIC_API_KEY"));
    for (flag, said) in [
        ("A={uri}", "unknown placeholder {uri}"),
        ("{url}", "expected NAME=VALUE"),
    ] {
        let ran = Home::new()
            .run(&format!("{RUN} --env {flag} true"), "")
            .await;
        assert!(ran.code == Some(2) && ran.stderr.contains(said), "{ran:?}");
    }
}

#[tokio::test]
async fn an_agent_is_told_an_output_limit_that_fits_the_window_beside_its_prompt() {
    // The user's variables, our flags, the agent, and the limits that it gets.
    let claude = "CLAUDE_CODE_MAX_CONTEXT_TOKENS=872000 CLAUDE_CODE_MAX_OUTPUT_TOKENS=128000";
    let unchanged = "CLAUDE_CODE_MAX_CONTEXT_TOKENS=1000000";
    let copilot =
        "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS=256000 COPILOT_PROVIDER_MAX_PROMPT_TOKENS=744000";
    let long_prompt = "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=900000";
    let own = "QWEN_CODE_MAX_OUTPUT_TOKENS=9";
    for (variables, flags, name, expected) in [
        ("", "", "claude", claude),
        (unchanged, "", "claude", unchanged),
        ("", "--provider openrouter", "claude", unchanged),
        ("", "", "copilot", copilot),
        (long_prompt, "", "copilot", long_prompt),
        ("", "", "kilo", "KILO_EXPERIMENTAL_OUTPUT_TOKEN_MAX=256000"),
        (
            "",
            "",
            "opencode",
            "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX=256000",
        ),
        ("", "--model unknown", "opencode", ""),
        ("", "", "qwen", "QWEN_CODE_MAX_OUTPUT_TOKENS=256000"),
        (own, "", "qwen", own),
    ] {
        let provider = if flags.contains("--provider") {
            ""
        } else {
            "--provider deepseek"
        };
        let line =
            format!("{variables} {RUN} --upstream http://127.0.0.1:1 {provider} {flags} {name}");
        let running = Running::recorder(name, &line).await;
        let all = running.read("variables");
        let mut limits: Vec<_> = all
            .lines()
            .filter(|line| line.contains("_TOKENS=") || line.contains("_TOKEN_MAX="))
            .collect();
        limits.sort();
        assert_eq!(limits.join(" "), expected, "{line}");
        running.finish().await;
    }
}
