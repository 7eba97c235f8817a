//! The variables, arguments and files that each agent is given.

use super::*;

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
