//! What an agent saves during a run, and what is left of it afterwards.

use std::fs;

use super::{safety::run_line, *};

#[tokio::test]
async fn the_saved_model_is_put_back_and_other_changes_stay() {
    for (agent, file, before, saved, after) in [
        (
            "codex",
            ".codex/config.toml",
            "# Mine\nmodel = \"gpt\" # why\n",
            "# Mine\nmodel = \"ours\" # why\nmodel_reasoning_effort = \"low\"\n[tui]\na = 1\n",
            "# Mine\nmodel = \"gpt\" # why\n[tui]\na = 1\n",
        ),
        (
            "codex -p work",
            ".codex/work.config.toml",
            "",
            "model = 'ours'\n",
            "",
        ),
        (
            "claude",
            ".claude/settings.json",
            r#"{ "model": "opus", "a": 1 }"#,
            "{\n  \"a\": 1\n}\n",
            r#"{ "model": "opus", "a": 1 }"#,
        ),
        (
            "qwen",
            ".qwen/settings.json",
            r#"{"model": {"name": "qwen"}}"#,
            r#"/* Mine */ {"model": {"name": "ours", "turns": 2}}"#,
            r#"/* Mine */ {"model": {"name": "qwen", "turns": 2}}"#,
        ),
        (
            "pi",
            ".pi/agent/settings.json",
            "{}",
            r#"{"defaultProvider": "ours", "defaultModel": "ours"}"#,
            "{}",
        ),
        (
            "opencode",
            ".local/state/opencode/model.json",
            r#"{"recent":[]}"#,
            r#"{"recent":[1]}"#,
            r#"{"recent":[]}"#,
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "model:\n  default: mine\na: 1\n",
            "model:\n  default: ours\n\n  provider: ours\n# Mine\na: 2\n",
            "model:\n  default: mine\n# Mine\na: 2\n",
        ),
        (
            "claude",
            ".claude/settings.json",
            r#"{"model": "opus"}"#,
            "{broken",
            "{broken",
        ),
    ] {
        let home = home_with(agent.split(' ').next().unwrap(), RECORDER);
        home.write("dotfile", before);
        let link = home.path().join(file);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(home.path().join("dotfile"), &link).unwrap();
        let mut running = Running::start(home, &run_line("", agent)).await;
        running.home.write(file, saved);
        end(&mut running.child).await;
        assert_eq!(running.read("dotfile"), after, "{agent}");
        assert!(link.is_symlink());
        assert_eq!(link.parent().unwrap().read_dir().unwrap().count(), 1);
    }
}

async fn end(child: &mut Child) {
    drop(child.stdin.take());
    assert!(child.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_second_run_does_not_take_the_first_ones_model_for_the_users() {
    let (file, line) = (".codex/config.toml", run_line("", "codex"));
    let home = home_with("codex", RECORDER);
    home.write(file, "model = 'gpt'\n");
    let Running { home, mut child } = Running::start(home, &line).await;
    home.write(file, "model = 'ours'\n");
    let mut second = Running::start(home, &line).await;
    end(&mut child).await;
    end(&mut second.child).await;
    assert_eq!(second.read(file), "model = 'gpt'\n");
}

#[tokio::test]
async fn crush_reads_its_saved_data_and_keeps_all_but_our_model() {
    let file = ".local/share/crush/crush.json";
    let home = home_with("crush", RECORDER);
    let mut mine =
        json!({"models": {"large": {"model": "mine", "max_tokens": 9}}, "options": {"a": 1}});
    home.write(file, mine.to_string());
    let mut running = Running::start(home, &run_line("", "crush")).await;
    let copy = running.variable("CRUSH_GLOBAL_DATA") + "/crush.json";
    let mut data: Value = running.read(&copy).parse().unwrap();
    assert_eq!(data["options"]["a"], 1);
    assert_eq!(
        data["models"]["large"],
        json!({"provider": "dsh-mimic", "model": "deepseek-v4-pro"})
    );

    data["providers"]["new"] = json!({"api_key": "typed"});
    data["recent_models"] = json!({"large": ["ours"]});
    running.home.write(&copy, data.to_string());
    // Another Crush saves something meanwhile.
    mine["options"]["a"] = 2.into();
    running.home.write(file, mine.to_string());
    end(&mut running.child).await;
    mine["providers"] = json!({"new": {"api_key": "typed"}});
    assert_eq!(running.read(file).parse::<Value>().unwrap(), mine);
}
