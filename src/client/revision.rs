//! Which state of a chat a copy holds, and which states led to it.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::conversation::saved::Schema;

/// How many of the latest writers a chat remembers.
const MAX_WRITERS: usize = 16;

/// The revision of a chat that has had no change, or that release 0.1 saved.
pub(super) const FIRST: &str = "0";

/// A count of changes is not enough: two copies that each made one would have the same.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Revision {
    schema: Schema,
    /// Each copy that changed the chat, oldest first, with its last change.
    changes: Vec<Change>,
    /// Whether the last change is this copy's own.
    #[serde(skip)]
    is_writer: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Change {
    writer: String,
    number: u64,
}

impl Revision {
    pub(super) fn is_first(&self) -> bool {
        self.changes.is_empty()
    }

    pub(super) fn name(&self) -> String {
        match self.changes.last() {
            Some(Change { writer, number }) => format!("{number}-{writer}"),
            None => FIRST.into(),
        }
    }

    pub(super) fn advance(&mut self) {
        let number = self.changes.last().map_or(0, |last| last.number);
        let number = number.saturating_add(1);
        match self.changes.last_mut() {
            Some(last) if self.is_writer => last.number = number,
            _ => {
                let writer = format!("{:016x}", Uuid::new_v4().as_u64_pair().1);
                self.changes.push(Change { writer, number });
                let forgotten = self.changes.len().saturating_sub(MAX_WRITERS);
                self.changes.drain(..forgotten);
                self.is_writer = true;
            }
        }
    }

    /// The same revision for another copy, whose changes will be told apart from this one's.
    pub(super) fn for_copy(&self) -> Self {
        Self {
            is_writer: false,
            ..self.clone()
        }
    }

    /// Whether `other` is this revision, or one that is known to have led to it.
    pub(super) fn includes(&self, other: &Self) -> bool {
        other.changes.last().is_none_or(|theirs| {
            let mut changes = self.changes.iter();
            changes.any(|ours| ours.writer == theirs.writer && ours.number >= theirs.number)
        })
    }

    /// Whether `other` is older than every writer that is remembered, as an old backup is.
    pub(super) fn has_forgotten(&self, other: &Self) -> bool {
        let ends = self.changes.first().zip(other.changes.last());
        self.changes.len() >= MAX_WRITERS
            && ends.is_some_and(|(oldest, theirs)| theirs.number < oldest.number)
    }
}
