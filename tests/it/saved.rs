//! What users have stored. The files in `fixtures/schema-1` never change, and every release must
//! open them, also as editors and Windows save them.

use dsh_mimic::{Conversation, Stage};
use serde_json::{Value, json};

use crate::support::as_people_save;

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
#[test]
fn a_journal() {
    for text in as_people_save(include_str!("../fixtures/schema-1/journal.jsonl")) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        assert!(dsh_mimic::trajectory::Journal::open(&file).is_ok());
    }
}
