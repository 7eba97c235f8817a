//! The journal's lines, schema 1.

use std::{collections::BTreeMap, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{
    Action, Reason, Stage,
    conversation::saved::Schema,
    trajectory::usage_record::UsageRecord,
    wire::reply::{BOM, SecondTryCause},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Line {
    schema: Schema,
    #[serde(flatten)]
    record: Record,
    unix_ms: u64,
}

impl Line {
    pub(super) fn new(record: Record, time: SystemTime) -> Self {
        let since_epoch = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self {
            schema: Schema,
            record,
            unix_ms: since_epoch.as_millis() as u64,
        }
    }

    /// Whether these are the first bytes of a journal's line, however few.
    pub(crate) fn could_start(bytes: &[u8]) -> bool {
        const START: &[u8] = br#"{"schema":1,"type":"#;
        let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes).trim_ascii_start();
        let line = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default()
            .trim_ascii_end();
        line.starts_with(START) || START.starts_with(line)
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Record {
    Request(RequestRecord),
    Reply(ReplyRecord),
}

#[derive(Serialize)]
pub(super) struct RequestRecord {
    pub(super) id: String,
    pub(super) conversation: Option<String>,
    pub(super) route: Option<String>,
    pub(super) action: Option<Action>,
    pub(super) reason: Option<Reason>,
    pub(super) detail: Option<String>,
    pub(super) stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) host: Option<String>,
    #[serde(rename = "secondTry", skip_serializing_if = "Option::is_none")]
    pub(super) second_try: Option<SecondTryCause>,
    pub(super) added: Vec<Item>,
    pub(super) withheld: Vec<Item>,
    pub(super) fitted: BTreeMap<&'static str, usize>,
    pub(super) bytes: usize,
    pub(super) sha256: String,
}

/// Something added or withheld. A long text is written once, and known by its hash after that.
#[derive(Serialize)]
pub(super) struct Item {
    pub(super) kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sha256: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReplyRecord {
    pub(crate) request: String,
    pub(crate) status: Option<u16>,
    /// In the words of Pi's log, so that the two can be compared.
    pub(crate) stop_reason: String,
    pub(crate) reasoning: String,
    pub(crate) tools: Vec<String>,
    pub(crate) tokens: UsageRecord,
    /// Of a reply that the caller left: how long the model had written nothing by then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) silent_ms: Option<u64>,
}
