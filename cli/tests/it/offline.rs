//! `rewrite`, `stats` and `config`.

use dsh_mimic::{MimicLayer, Provider};
use serde_json::json;

use super::Home;
use crate::{api::*, support::*};

#[tokio::test]
async fn rewrite_prints_the_layers_exact_bytes_in_every_format() {
    let home = Home::new();
    for api in ALL {
        let request = api.request(
            "Never push.",
            "fix it".into(),
            api.tools(&[("bash", "command")]),
        );
        let ran = home.run("rewrite", request.to_string()).await;
        assert_eq!(
            ran.stdout,
            api.send(&MimicLayer::default(), &request, None, "").text()
        );
        assert!(
            ran.stderr.starts_with("bootstrap (first-request)")
                && ran.stderr.contains("Never push.")
        );
    }
    for line in [
        "rewrite --preset native",
        "rewrite --provider openrouter",
        "DSH_MIMIC_PRESET=native rewrite",
        "DSH_MIMIC_preset=native rewrite",
    ] {
        let ran = home.run(line, first_request().to_string()).await;
        assert_eq!(
            (ran.code, ran.stdout),
            (Some(0), first_request().to_string())
        );
    }
}

#[tokio::test]
async fn rewrite_reads_responses_by_flag_or_by_its_shape() {
    let home = Home::new();
    let parameters = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let request = json!({
        "model": MODEL,
        "instructions": "Never push.",
        "input": [{"role": "user", "content": "fix it"}],
        "tools": [{"type": "function", "name": "bash", "parameters": parameters}],
    })
    .to_string();
    let ran = home.run("rewrite", &request).await;
    assert!(
        ran.stderr.starts_with("bootstrap (first-request)"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("Never push.") && !ran.stdout.contains("Never push."));
    assert_eq!(ran.json()["tools"][1]["name"], "str_replace_editor");
    assert_eq!(home.run("rewrite --format responses", &request).await, ran);
    home.run("rewrite --format chat", &request)
        .await
        .assert_fails_saying(&["messages"]);
}

#[tokio::test]
async fn rewrite_names_where_its_input_went_wrong() {
    let home = Home::new();
    for (input, says) in [
        (&b"{\n  \"model\": nope\n}"[..], "line 2 column 13"),
        (b"{\"model\":\"m\",\n\"messages\":[7]}", "line 2 column 13"),
        (b"\n \"caf\xe9\"", "not UTF-8 at line 2 column 6"),
        (b"", "line 1 column 0"),
        (&vec![b' '; 65 << 20], "64 MiB"),
    ] {
        let ran = home.run("rewrite", input).await;
        ran.assert_fails_saying(&[says]);
        assert_eq!(ran.stdout, "");
    }
}

#[tokio::test]
async fn stats_reports_each_file_by_its_base_name() {
    let home = Home::new();
    home.write(
        "logs/pi.jsonl",
        include_bytes!("../../../tests/fixtures/pi-log.jsonl"),
    );
    home.write("empty.jsonl", "");
    home.write("bad.jsonl", "{}\nnope\n");
    let list = home
        .run("stats logs/pi.jsonl empty.jsonl --json", "")
        .await
        .json();
    assert_eq!(
        json!([list[0]["file"], list[0]["toolCalls"], list[1]["toolCalls"]]),
        json!(["pi.jsonl", 3, 0])
    );
    assert!(
        home.run("stats logs/pi.jsonl", "")
            .await
            .stdout
            .contains("bash 2, read 1")
    );
    home.run("stats bad.jsonl", "")
        .await
        .assert_fails_saying(&["bad.jsonl:2:"]);
    home.run("stats missing.jsonl", "")
        .await
        .assert_fails_saying(&["missing.jsonl"]);
}

#[tokio::test]
async fn settings_come_from_files_then_variables_then_flags() {
    let home = Home::new();
    for unasked in ["config.toml", "dsh-mimic.toml", ".dsh-mimic.toml"] {
        home.write(unasked, "preset = 'native'");
    }
    assert!(
        home.run("config", "")
            .await
            .stdout
            .contains("No preset is set")
    );

    let defaults: toml::Table = home.run("config", "").await.stdout.parse().unwrap();
    assert!(!defaults.contains_key("provider") && !defaults.contains_key("upstream"));

    home.write(
        ".config/dsh-mimic/config.toml",
        "preset = 'anchor'\noutput_cap = 1\njournal = 'j.jsonl'",
    );
    home.write("more.toml", "preset = 'minimal'\noutput_cap = 2");
    for (line, preset, cap) in [
        ("config", "anchor", 1),
        ("config --config more.toml", "minimal", 2),
        (
            "DSH_MIMIC_PRESET=native DSH_MIMIC_OUTPUT_CAP=3 config --config more.toml",
            "native",
            3,
        ),
        (
            "DSH_MIMIC_PRESET=native --config more.toml config --preset mimic",
            "mimic",
            2,
        ),
    ] {
        let shown: toml::Table = home.run(line, "").await.stdout.parse().unwrap();
        assert_eq!(
            (shown["preset"].as_str(), shown["output_cap"].as_integer()),
            (Some(preset), Some(cap))
        );
        let journal = std::path::Path::new(shown["journal"].as_str().unwrap());
        assert!(journal.ends_with(".config/dsh-mimic/j.jsonl"));
    }
}

#[tokio::test]
async fn every_variable_that_is_accepted_takes_effect() {
    let home = Home::new();
    for (key, text, value) in [
        ("preset", "native", json!("native")),
        ("output_cap", "7", json!(7)),
        ("listen", "[::1]:1", json!("[::1]:1")),
        ("allow_remote", "TRUE", json!(true)),
        (
            "upstream",
            "http://127.0.0.1:1",
            json!("http://127.0.0.1:1"),
        ),
        ("provider", "OpenRouter", json!("openrouter")),
        ("journal", "1", json!("1")),
        ("allow_origins", "app://a,*", json!(["app://a", "*"])),
        ("allow_hosts", "a.test", json!(["a.test"])),
        ("body_budget_mib", "64", json!(64)),
        ("body_wait_seconds", "0", json!(0)),
        ("caller_timeout_seconds", "9", json!(9)),
    ] {
        for name in [key.to_owned(), key.to_uppercase()] {
            let ran = home
                .run(&format!("DSH_MIMIC_{name}={text} config"), "")
                .await;
            let shown: toml::Table = ran.stdout.parse().unwrap();
            assert_eq!(json!(shown)[key], value, "{ran:?}");
        }
    }
}

#[tokio::test]
async fn an_unknown_variable_is_refused_unless_it_is_the_guards_or_from_kubernetes() {
    let home = Home::new();
    for name in ["LISTN", "PORT", "NOTHING_LIKE_A_KEY"] {
        home.run(&format!("DSH_MIMIC_{name}=9000 config"), "")
            .await
            .assert_fails_saying(&[name, "DSH_MIMIC_TARGETS", "DSH_MIMIC_LISTEN"]);
    }
    for name in ["GUARD_MODE", "SERVICE_HOST", "PORT", "PORT_8787_TCP"] {
        let line = format!("DSH_MIMIC_{name}=tcp://127.0.0.1:8787 config");
        assert_eq!(home.run(&line, "").await.code, Some(0));
    }
}

#[tokio::test]
async fn an_agents_name_alone_suggests_run() {
    let home = Home::new();
    for (words, tip) in [
        ("claude", "'dsh-mimic run -- claude'"),
        ("codex --search", "'dsh-mimic run -- codex'"),
        ("serv", "'serve'"),
    ] {
        let ran = home.run(words, "").await;
        assert!(ran.code == Some(2) && ran.stderr.contains(tip), "{ran:?}");
        assert_eq!(ran.stderr.matches("tip:").count(), 1, "{ran:?}");
    }
}

#[tokio::test]
async fn help_lists_every_provider() {
    for line in ["serve --help", "probe --help"] {
        let help = Home::new().run(line, "").await.stdout;
        assert!(Provider::all().all(|provider| help.contains(provider.as_str())));
    }
}

#[tokio::test]
async fn what_config_prints_loads_again_and_holds_no_query() {
    let home = Home::new();
    let tool =
        "surface = [{ name = 'run', description = 'Runs.', parameters = { type = 'object' } }]";
    home.write("first.toml", format!("{tool}\nshell_tool = {{ name = 'run', argument = 'x' }}\nupstream = 'http://127.0.0.1/?k=secret'"));
    let first = home
        .run("config --config first.toml --preset anchor", "")
        .await
        .stdout;
    assert!(first.contains("Runs.") && !first.contains("secret"));
    home.write("second.toml", &first);
    let second = home.run("config --config second.toml", "").await.stdout;
    assert_eq!(second.parse::<toml::Table>(), first.parse::<toml::Table>());
}

#[tokio::test]
async fn a_bad_setting_names_its_source_and_what_is_valid() {
    let home = Home::new();
    for (file, says) in [
        ("presets = 'x'", "`listen`"),
        ("preset = 'x'", "anchor-restore"),
        ("\npreset =", "line 2"),
        ("listen = 1", "listen"),
    ] {
        home.write("bad.toml", file);
        home.run("config --config bad.toml", "")
            .await
            .assert_fails_saying(&["bad.toml", says]);
    }
    home.run("config --config missing.toml", "")
        .await
        .assert_fails_saying(&["missing.toml"]);
    home.run("DSH_MIMIC_PROVIDER=x config", "")
        .await
        .assert_fails_saying(&["DSH_MIMIC_PROVIDER", "opencode-go"]);
    home.run("DSH_MIMIC_PRESETS=x config", "")
        .await
        .assert_fails_saying(&["DSH_MIMIC_PRESET,"]);
    home.run(
        "config --provider openrouter --upstream https://api.deepseek.com",
        "",
    )
    .await
    .assert_fails_saying(&["openrouter", "deepseek's"]);
    home.run("config --provider custom", "")
        .await
        .assert_fails_saying(&["--upstream"]);
}

#[tokio::test]
async fn deep_nesting_in_a_settings_file_is_refused() {
    let home = Home::new();
    home.write(
        "deep.toml",
        format!("targets = {}{}", "[".repeat(100_000), "]".repeat(100_000)),
    );
    home.run("config --config deep.toml", "")
        .await
        .assert_fails_saying(&["deep.toml", "recurs"]);
}
