//! One line of our journal or of Pi's log.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{
    conversation::saved::Schema,
    trajectory::{
        journal::record::ReplyRecord,
        tokens::{Tokens, sum},
    },
    wire::json::{Object, Raw},
};

/// One reply of the model's.
pub(super) struct Entry {
    pub(super) stop_reason: String,
    pub(super) reasoning: Vec<String>,
    pub(super) tools: Vec<String>,
    pub(super) tokens: Tokens,
}

/// `None` for a line that is well formed and no reply.
pub(super) fn read(line: &[u8]) -> serde_json::Result<Option<Entry>> {
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "schema")]
        _schema: Schema,
    }

    let fields: Object<'_> = serde_json::from_slice(line)?;
    if fields.get("schema").is_some() {
        serde_json::from_slice::<Header>(line)?;
        return fields
            .has_word("type", "reply")
            .then(|| serde_json::from_slice(line).map(from_journal))
            .transpose();
    }
    let message = fields.object("message").filter(|message| {
        fields.has_word("type", "message") && message.has_word("role", "assistant")
    });
    Ok(message.as_ref().map(from_pi))
}

fn from_journal(record: ReplyRecord) -> Entry {
    Entry {
        stop_reason: record.stop_reason,
        reasoning: Some(record.reasoning)
            .filter(|text| !text.is_empty())
            .into_iter()
            .collect(),
        tools: record.tools,
        tokens: record.tokens,
    }
}

fn from_pi(message: &Object<'_>) -> Entry {
    let name = |text: Option<Cow<'_, str>>| text.unwrap_or("unknown".into()).into_owned();
    let blocks: Vec<_> = message
        .items("content")
        .into_iter()
        .filter_map(Raw::object)
        .collect();
    let of_type = |kind| {
        blocks
            .iter()
            .filter(move |block| block.has_word("type", kind))
    };
    let usage = message.object("usage").unwrap_or_default();
    Entry {
        stop_reason: name(message.text("stopReason")),
        reasoning: of_type("thinking")
            .map(|block| {
                block
                    .text("thinking")
                    .or_else(|| block.text("text"))
                    .unwrap_or_default()
                    .into()
            })
            .collect(),
        tools: of_type("toolCall")
            .map(|block| name(block.text("name")))
            .collect(),
        tokens: Tokens {
            // Pi's `input` leaves the cached tokens out.
            input: sum(["input", "cacheRead", "cacheWrite"].map(|key| usage.number(key))),
            cache_hit: usage.number("cacheRead"),
            output: usage.number("output"),
        },
    }
}
