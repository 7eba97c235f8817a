//! What went wrong in a test, in words.

use std::any::Any;

use crate::reply::{Kind, MockReply};

const MAX_LINES: usize = 10;
const MAX_QUOTED_CHARS: usize = 40;

/// Counts every fault of one kind and keeps the first few, so memory stays flat under load.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) count: usize,
    lines: Vec<String>,
}

impl Tally {
    pub(super) fn add(&mut self, line: String) {
        self.count += 1;
        if self.lines.len() < MAX_LINES {
            self.lines.push(line);
        }
    }

    pub(super) fn under(&self, heading: &str) -> String {
        let mut text = format!("\n{heading}: {}", self.count);
        for line in &self.lines {
            text.extend(["\n- ", line]);
        }
        text
    }
}

pub(super) fn describe(reply: &MockReply) -> String {
    match (&reply.kind, reply.turn.calls.first()) {
        (Kind::Error { status, .. }, _) => format!("error {status}"),
        (Kind::Raw { status, .. }, _) => format!("raw {status}"),
        (Kind::Turn, Some(call)) => format!("a call to {}", call.name),
        (Kind::Turn, None) => {
            let start: String = reply.turn.text.chars().take(MAX_QUOTED_CHARS).collect();
            format!("text {start:?}")
        }
    }
}

pub(super) fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}
