//! One line of our journal or of Pi's log.

use dsh_mimic::{
    Usage,
    trajectory::{JournalLine, Record, ReplyRecord},
};

use super::json::Object;

pub(super) enum LogEntry {
    Reply(LoggedReply),
    /// Tokens that went on something else, such as a compaction.
    Usage(Usage),
    Other,
}

/// One reply of the model's.
pub(super) struct LoggedReply {
    pub(super) stop_reason: String,
    pub(super) reasoning: Vec<String>,
    pub(super) tools: Vec<String>,
    pub(super) usage: Usage,
}

pub(super) fn read(line: &[u8]) -> serde_json::Result<LogEntry> {
    let fields: Object<'_> = serde_json::from_slice(line)?;
    if fields.has("schema") {
        let line: JournalLine = serde_json::from_slice(line)?;
        return Ok(match line.record() {
            Record::Reply(reply) => LogEntry::Reply(from_journal(reply)),
            _ => LogEntry::Other,
        });
    }
    // These are the entries that Pi's own totals count.
    let message = fields.object("message").unwrap_or_default();
    Ok(match fields.text("type").as_deref() {
        Some("message") if message.has_word("role", "assistant") => {
            LogEntry::Reply(from_pi(&message))
        }
        Some("message") if message.has_word("role", "toolResult") => {
            LogEntry::Usage(pi_usage(&message))
        }
        Some("usage" | "compaction" | "branch_summary") => LogEntry::Usage(pi_usage(&fields)),
        _ => LogEntry::Other,
    })
}

fn from_journal(record: &ReplyRecord) -> LoggedReply {
    LoggedReply {
        stop_reason: record.stop_reason().into(),
        reasoning: Some(record.reasoning().to_owned())
            .filter(|text| !text.is_empty())
            .into_iter()
            .collect(),
        tools: record.tool_names().into(),
        usage: record.usage(),
    }
}

fn from_pi(message: &Object<'_>) -> LoggedReply {
    let name = |text: Option<String>| text.unwrap_or("unknown".into());
    let blocks = message.objects("content");
    let of_type = |kind| {
        blocks
            .iter()
            .filter(move |block| block.has_word("type", kind))
    };
    LoggedReply {
        stop_reason: name(message.text("stopReason")),
        reasoning: of_type("thinking")
            .map(|block| {
                block
                    .text("thinking")
                    .or_else(|| block.text("text"))
                    .unwrap_or_default()
            })
            .collect(),
        tools: of_type("toolCall")
            .map(|block| name(block.text("name")))
            .collect(),
        usage: pi_usage(message),
    }
}

fn pi_usage(holder: &Object<'_>) -> Usage {
    let usage = holder.object("usage").unwrap_or_default();
    // Pi's `input` leaves the cached tokens out.
    let inputs = ["input", "cacheRead", "cacheWrite"].map(|key| usage.number(key));
    Usage::new(
        inputs.into_iter().flatten().reduce(u64::saturating_add),
        usage.number("cacheRead"),
        usage.number("output"),
    )
}
