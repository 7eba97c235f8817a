//! Counts over the replies in a log.

use std::{
    collections::BTreeMap,
    fmt,
    io::{BufRead, BufReader, Read},
};

use dsh_mimic::trajectory::{JournalLine, UsageRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;

use super::entry::{self, LogEntry, LoggedReply};

const MAX_LINE: u64 = 64 << 20;
const PHRASES: [&str; 2] = ["We need", "Let me"];
const STOP_REASONS: [&str; 5] = ["toolUse", "stop", "length", "error", "aborted"];

type CountsByName = BTreeMap<String, usize>;

/// A log that can't be read.
#[derive(Debug)]
pub(super) struct StatsError {
    /// From 1.
    pub(super) line: usize,
    pub(super) cause: String,
}

/// What the replies in a journal or in Pi's log add up to.
///
/// `Display` gives a table. Through serde it gives the fields of `dsh-mimic stats --json`.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stats {
    assistant_messages: usize,
    successful_assistant_responses: usize,
    reasoning_blocks: usize,
    phrases: Phrases,
    tool_calls: usize,
    tools: CountsByName,
    stop_reasons: CountsByName,
    last_serialized_assistant_stop_reason: Option<String>,
    tokens: UsageRecord,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    torn_lines: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
struct Phrases {
    exact: CountsByName,
    normalized: CountsByName,
}

impl Default for Phrases {
    fn default() -> Self {
        Self {
            exact: PHRASES.map(|phrase| (phrase.into(), 0)).into(),
            normalized: PHRASES.map(|phrase| (phrase.to_lowercase(), 0)).into(),
        }
    }
}

impl Stats {
    /// Reads a log of either kind, a line at a time. A journal's torn lines are noted and skipped,
    /// and so are the zeros that a crash can leave in any log.
    pub(super) fn read(log: impl Read) -> Result<Self, StatsError> {
        let mut log = BufReader::new(
            DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(log),
        );
        let mut stats = Self::default();
        let mut bytes = Vec::new();
        let (mut is_journal, mut first_tear) = (false, None);
        for line in 1.. {
            let failed = |cause| StatsError { line, cause };
            bytes.clear();
            let length = (&mut log).take(MAX_LINE + 1).read_until(b'\n', &mut bytes);
            match length.map_err(|error| failed(error.to_string()))? as u64 {
                0 => break,
                length if length > MAX_LINE => {
                    return Err(failed("it is over the limit of 64 MiB".into()));
                }
                _ if bytes.trim_ascii().is_empty() => continue,
                _ => {}
            }
            is_journal |= bytes.starts_with(br#"{"s"#);
            if let Some((before, after)) = around_zeros(&bytes) {
                stats.torn_lines.push(line);
                for piece in [before, after] {
                    match entry::read(piece.trim_ascii_end()) {
                        Ok(entry) => stats.add(entry),
                        Err(error) if error.is_eof() => {}
                        Err(error) => return Err(failed(describe(&error))),
                    }
                }
                continue;
            }
            match entry::read(bytes.trim_ascii_end()) {
                Ok(entry) => stats.add(entry),
                Err(error) if error.is_eof() && JournalLine::could_start(&bytes) => {
                    stats.torn_lines.push(line);
                    first_tear.get_or_insert_with(|| failed(describe(&error)));
                }
                Err(error) => return Err(failed(describe(&error))),
            }
        }
        // A line torn within its first two bytes could be any log's.
        first_tear.filter(|_| !is_journal).map_or(Ok(stats), Err)
    }

    fn add(&mut self, entry: LogEntry) {
        match entry {
            LogEntry::Reply(reply) => self.add_reply(reply),
            LogEntry::Usage(usage) => self.tokens.0 += usage,
            LogEntry::Other => {}
        }
    }

    fn add_reply(&mut self, reply: LoggedReply) {
        let known = STOP_REASONS
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(&reply.stop_reason));
        let stop_reason = known.map_or(reply.stop_reason, String::from);
        self.assistant_messages += 1;
        self.successful_assistant_responses +=
            usize::from(matches!(known, Some("toolUse" | "stop")));
        *self.stop_reasons.entry(stop_reason.clone()).or_default() += 1;
        self.last_serialized_assistant_stop_reason = Some(stop_reason);
        for text in reply.reasoning {
            self.reasoning_blocks += 1;
            for (counts, text) in [
                (&mut self.phrases.normalized, text.to_lowercase()),
                (&mut self.phrases.exact, text),
            ] {
                counts
                    .iter_mut()
                    .for_each(|(phrase, count)| *count += text.matches(phrase).count());
            }
        }
        for name in reply.tools {
            self.tool_calls += 1;
            *self.tools.entry(name).or_default() += 1;
        }
        self.tokens.0 += reply.usage;
    }
}

/// What stands before and after a line's first run of zeros. After a crash, a file can be longer
/// than what reached the disk, and the next run appends to that.
fn around_zeros(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (before, rest) = line.split_at(line.iter().position(|&byte| byte == 0)?);
    let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
    Some((before, &rest[zeros..]))
}

/// serde's position is within the line, and its "line 1" would mislead.
fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(cause, _)| cause);
    let hint = if error.is_data() && !cause.ends_with("expected a map") {
        ""
    } else {
        "; a log has one whole JSON object a line, and is not pretty-printed"
    };
    format!("{cause} at column {}{hint}", error.column())
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |counts: &CountsByName| {
            let entries: Vec<_> = counts
                .iter()
                .map(|(name, count)| format!("{} {count}", name.escape_debug()))
                .collect();
            if entries.is_empty() {
                "none".into()
            } else {
                entries.join(", ")
            }
        };
        let last = self
            .last_serialized_assistant_stop_reason
            .as_deref()
            .unwrap_or("none");
        let mut rows = vec![
            ("assistant messages", self.assistant_messages.to_string()),
            (
                "successful",
                self.successful_assistant_responses.to_string(),
            ),
            ("reasoning blocks", self.reasoning_blocks.to_string()),
            ("phrases, exact", list(&self.phrases.exact)),
            ("phrases, any case", list(&self.phrases.normalized)),
            ("tool calls", self.tool_calls.to_string()),
            ("tools", list(&self.tools)),
            ("stop reasons", list(&self.stop_reasons)),
            ("last stop reason", last.escape_debug().to_string()),
            ("tokens", self.tokens.to_string()),
        ];
        rows.extend(
            (!self.torn_lines.is_empty())
                .then(|| ("torn lines, skipped", format!("{:?}", self.torn_lines))),
        );
        rows.iter()
            .try_for_each(|(name, value)| writeln!(f, "  {name:<21}{value}"))
    }
}
