//! What users have stored, also as editors and Windows save it.

use serde_json::json;

use crate::{Home, support::as_people_save};

fn encodings(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    as_people_save(text)
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16])
}

#[tokio::test]
async fn both_kinds_of_log() {
    let home = Home::new();
    let stats = async |log: &[u8]| {
        home.write("log.jsonl", log);
        home.run("stats log.jsonl --json", "").await.json()[0].take()
    };
    let journal = include_str!("../../../tests/fixtures/schema-1/journal.jsonl");
    let clean = stats(journal.as_bytes()).await;
    assert_eq!(clean["tools"], json!({"bash": 1, "str_replace_editor": 1}));
    assert_eq!(clean["stopReasons"], json!({"stop": 1, "toolUse": 2}));
    assert_eq!(
        clean["tokens"],
        json!({"input": 2854, "cacheHit": 0, "output": 28})
    );

    for log in [
        journal,
        include_str!("../../../tests/fixtures/pi-log.jsonl"),
    ] {
        let recased = log
            .replace("\"toolUse\"", "\"TOOLUSE\"")
            .replace("\"assistant\"", "\"Assistant\"");
        for bytes in encodings(log).chain([recased.into()]) {
            assert_eq!(stats(&bytes).await, stats(log.as_bytes()).await);
        }
    }
}

#[tokio::test]
async fn a_config_and_a_request_file() {
    let home = Home::new();
    let config = include_str!("../../../tests/fixtures/schema-1/config.toml");
    let recased = config
        .replace("\"anchor\"", "\"Anchor\"")
        .replace("tool-call", "TOOL_CALL");
    for bytes in encodings(config).chain([recased.into()]) {
        home.write("saved.toml", bytes);
        let shown = home.run("config --config saved.toml", "").await.stdout;
        let in_force = format!("{config}subagents = 'pass'");
        assert_eq!(
            shown.parse::<toml::Table>(),
            in_force.parse::<toml::Table>()
        );
    }

    let mut request = crate::support::first_request();
    request["thinking"] = json!({"type": "enabled"});
    request["tool_choice"] = "auto".into();
    request["messages"][1]["content"] = json!([{"type": "text", "text": "a \\\" b \\"}]);
    let clean = home.run("rewrite", request.to_string()).await.stdout;
    let recased = request
        .to_string()
        .replace("\"system\"", "\"System\"")
        .replace("auto", "Auto")
        .replace(":\"text", ":\"TEXT");
    for bytes in encodings(&format!("{request:#}")).chain([recased.into()]) {
        assert_eq!(home.run("rewrite", bytes).await.stdout, clean);
    }
}
