//! What users have stored. The files in `fixtures/schema-1` never change, and every release must
//! open them, also as editors and Windows save them.

use dsh_mimic::{Conversation, Stage};
use serde_json::{Value, json};

fn as_people_save(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [
        text.into(),
        format!("\u{feff}{crlf}\r\n"),
        format!("\n{}\n \n", text.replace('\n', "\n\n")),
        crlf,
    ]
}

fn documents(saved: &str) -> impl Iterator<Item = String> {
    let pretty = format!("{:#}", saved.parse::<Value>().unwrap());
    let recased = saved
        .replace("\"execute\"", "\"Execute\"")
        .replace("\"user\"", "\"USER\"");
    [saved.into(), pretty, recased]
        .into_iter()
        .flat_map(|text| as_people_save(&text))
}

#[test]
fn a_conversation() {
    let saved = include_str!("../fixtures/schema-1/conversation.json");
    for text in documents(saved) {
        let conversation: Conversation = text.parse().unwrap();
        assert_eq!(conversation.stage(), Stage::Execute);
        assert_eq!(json!(conversation), saved.parse::<Value>().unwrap());
    }
}

#[cfg(feature = "client")]
#[test]
fn a_chat() {
    let saved = include_str!("../fixtures/schema-1/chat.json");
    for text in documents(saved) {
        let chat: dsh_mimic::client::Chat = text.parse().unwrap();
        assert_eq!(chat.messages()[1].text(), "修复这个项目");
        assert_eq!(
            chat.messages()[2].tool_calls()[0].arguments(),
            r#"{"command":"ls"}"#
        );
        assert_eq!(json!(chat), saved.parse::<Value>().unwrap());
    }
}

#[cfg(feature = "trajectory")]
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

#[cfg(feature = "trajectory")]
#[test]
fn both_kinds_of_log() {
    use dsh_mimic::trajectory::{Journal, Stats};

    let stats = |log: &[u8]| json!(Stats::read(log).unwrap());
    let journal = include_str!("../fixtures/schema-1/journal.jsonl");
    let clean = stats(journal.as_bytes());
    assert_eq!(clean["tools"], json!({"bash": 1, "str_replace_editor": 1}));
    assert_eq!(clean["stopReasons"], json!({"stop": 1, "toolUse": 2}));
    assert_eq!(
        clean["tokens"],
        json!({"input": 2854, "cacheHit": 0, "output": 28})
    );

    for log in [journal, include_str!("../fixtures/pi-log.jsonl")] {
        let recased = log
            .replace("\"toolUse\"", "\"TOOLUSE\"")
            .replace("\"assistant\"", "\"Assistant\"");
        for bytes in encodings(log).chain([recased.into()]) {
            assert_eq!(stats(&bytes), stats(log.as_bytes()));
        }
    }
    for text in as_people_save(journal) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        assert!(Journal::open(&file).is_ok());
    }
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn a_config_and_a_request_file() {
    let home = crate::cli::Home::new();
    let config = include_str!("../fixtures/schema-1/config.toml");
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
