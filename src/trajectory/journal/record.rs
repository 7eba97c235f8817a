//! The journal's lines, schema 1, as they are written and read.

use std::{collections::BTreeMap, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{
    Effort,
    conversation::saved::Schema,
    trajectory::usage_record::UsageRecord,
    wire::reply::{BOM, Usage},
};

/// One line of a [`Journal`](super::Journal). Deserializing it fails on an unknown schema.
///
/// ```
/// use dsh_mimic::trajectory::{JournalLine, Record};
///
/// let text = r#"{"schema":1,"type":"request","id":"a","reason":"promoted","unixMs":7}"#;
/// let line: JournalLine = serde_json::from_str(text)?;
/// assert!(matches!(line.record(), Record::Request(request) if request.reason() == Some("promoted")));
/// # Ok::<_, serde_json::Error>(())
/// ```
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JournalLine {
    #[serde(default)]
    schema: Schema,
    #[serde(flatten)]
    record: Record,
    unix_ms: Option<u64>,
}

impl JournalLine {
    pub(super) fn new(record: Record, time: SystemTime) -> Self {
        let since_epoch = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self {
            schema: Schema,
            record,
            unix_ms: Some(since_epoch.as_millis() as u64),
        }
    }

    /// What the line says.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// When the request was sent or the reply ended, in milliseconds since 1970.
    pub fn unix_ms(&self) -> Option<u64> {
        self.unix_ms
    }

    /// Whether these are the first bytes of a line, however few. It tells a line that a crash has
    /// torn from one of another file.
    pub fn could_start(bytes: &[u8]) -> bool {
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

/// What a [`JournalLine`] says.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Record {
    /// A request was sent.
    Request(Box<RequestRecord>),
    /// A reply ended.
    Reply(Box<ReplyRecord>),
    /// A kind of line that a later release wrote.
    #[serde(other)]
    Unknown,
}

/// A request, and what was decided for it.
///
/// Actions and reasons are text, since another release may have written words that this one lacks.
#[derive(Debug, Serialize, Deserialize)]
pub struct RequestRecord {
    pub(super) id: String,
    pub(super) conversation: Option<String>,
    pub(super) route: Option<String>,
    pub(super) action: Option<String>,
    pub(super) reason: Option<String>,
    pub(super) detail: Option<String>,
    pub(super) stage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) host: Option<String>,
    #[serde(rename = "secondTry", skip_serializing_if = "Option::is_none")]
    pub(super) second_try: Option<String>,
    #[serde(default)]
    pub(super) added: Vec<Item>,
    #[serde(default)]
    pub(super) withheld: Vec<Item>,
    #[serde(default)]
    pub(super) fitted: BTreeMap<String, usize>,
    #[serde(default)]
    pub(super) bytes: usize,
    #[serde(default)]
    pub(super) sha256: String,
}

impl RequestRecord {
    /// The id by which its reply names it.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The name of its [`Action`](crate::Action).
    pub fn action(&self) -> Option<&str> {
        self.action.as_deref()
    }

    /// The name of its [`Reason`](crate::Reason).
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// More on the reason.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// The effort that the policy set in place of the caller's.
    pub fn added_effort(&self) -> Option<Effort> {
        let item = self.added.iter().find(|item| item.kind == EFFORT)?;
        item.text.as_ref()?.parse().ok()
    }
}

pub(super) const EFFORT: &str = "effort";

/// Something added or withheld. A long text is written once, and known by its hash after that.
#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub(super) kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sha256: Option<String>,
}

/// As with a decision, no prompt text is shown.
impl std::fmt::Debug for Item {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Item").field(&self.kind).finish()
    }
}

/// How a request was answered.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplyRecord {
    pub(super) request: String,
    pub(super) status: Option<u16>,
    pub(super) stop_reason: String,
    #[serde(default)]
    pub(super) reasoning: String,
    #[serde(default)]
    pub(super) tools: Vec<String>,
    pub(super) tokens: UsageRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) billed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) served_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) silent_ms: Option<u64>,
}

impl ReplyRecord {
    /// The id of its request.
    pub fn request_id(&self) -> &str {
        &self.request
    }

    /// The HTTP status, if a response came.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// `toolUse`, `stop`, `length`, `error`, `aborted`, or the provider's own word. These are the
    /// words of Pi's log, so that the two can be compared. `aborted` means that the caller left, so a
    /// provider's finish reason of that name is `providerAborted`.
    pub fn stop_reason(&self) -> &str {
        &self.stop_reason
    }

    /// The model's reasoning.
    pub fn reasoning(&self) -> &str {
        &self.reasoning
    }

    /// The tool of each call, before translation.
    pub fn tool_names(&self) -> &[String] {
        &self.tools
    }

    /// The tokens that the provider reported.
    pub fn usage(&self) -> Usage {
        self.tokens.0
    }

    /// The dollars that the provider said it cost.
    pub fn billed(&self) -> Option<f64> {
        self.billed
    }

    /// The host that a router passed the request to.
    pub fn served_by(&self) -> Option<&str> {
        self.served_by.as_deref()
    }

    /// Of a reply that the caller left: how long the model had written nothing by then.
    pub fn silent_ms(&self) -> Option<u64> {
        self.silent_ms
    }
}
