//! One remembered reply, and the marks by which a history is known to hold it.
//!
//! These are saved, so the fields and the way that a fingerprint is made belong to the schema.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::wire::request::{Item, Turn};

#[derive(Clone, Serialize, Deserialize)]
#[serde(expecting = "a remembered reply")]
pub(super) struct Entry {
    pub(super) key: Key,
    pub(super) position: Position,
    pub(super) reasoning: String,
    #[serde(skip)]
    pub(super) last_used: u64,
}

impl Entry {
    pub(super) fn identity(&self) -> (&Key, &Position) {
        (&self.key, &self.position)
    }

    /// About how many bytes it holds.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + self.reasoning.len()
    }
}

/// What the reply said.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a `key` must hold a `first_call`, or a `text` of 32 hex digits"
)]
pub(super) enum Key {
    FirstCall { first_call: String },
    Text { text: Fingerprint },
}

impl Key {
    pub(super) fn new(first_call_id: Option<String>, text: &str) -> Self {
        match first_call_id.filter(|id| !id.is_empty()) {
            Some(first_call) => Self::FirstCall { first_call },
            None => Self::Text {
                text: Fingerprint::of(text.trim()),
            },
        }
    }

    /// Whether it is a call's id with a long random part. Some servers only count their calls.
    pub(super) fn is_unique(&self) -> bool {
        let Self::FirstCall { first_call } = self else {
            return false;
        };
        let last_part = first_call
            .rsplit(['_', '.', ':'])
            .next()
            .unwrap_or_default();
        last_part.len() >= 16
    }

    pub(super) fn of_turn(turn: Turn<'_, '_>) -> Self {
        Self::new(turn.call_ids().next().map(Into::into), &turn.text())
    }
}

/// What came before the reply, which tells two equal replies apart.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Position {
    /// All of it.
    history: Fingerprint,
    /// Its last item.
    answered: Fingerprint,
}

/// Gives the positions in one history, front to back, reading it once.
pub(super) struct Positions<'r, 'a> {
    items: &'r [Item<'a>],
    read: usize,
    history: Sha256,
}

impl<'r, 'a> Positions<'r, 'a> {
    pub(super) fn of(items: &'r [Item<'a>]) -> Self {
        Self {
            items,
            read: 0,
            history: Sha256::new(),
        }
    }

    pub(super) fn before(&mut self, at: usize) -> Position {
        for item in &self.items[self.read..at] {
            self.history.update(item.source);
        }
        self.read = at;
        let answered = self.items[..at].last().map_or("", |item| item.source);
        Position {
            history: Fingerprint::finish(self.history.clone()),
            answered: Fingerprint::of(answered),
        }
    }
}

/// The start of a SHA-256, saved in hex. std's hasher may change from one compiler to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Fingerprint(u128);

impl Fingerprint {
    fn of(text: &str) -> Self {
        Self::finish(Sha256::new_with_prefix(text))
    }

    fn finish(hasher: Sha256) -> Self {
        let mut start = [0; 16];
        start.copy_from_slice(&hasher.finalize()[..16]);
        Self(u128::from_be_bytes(start))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        format!("{:032x}", fingerprint.0)
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        match u128::from_str_radix(&hex, 16) {
            Ok(value) if hex.len() == 32 => Ok(Self(value)),
            _ => Err("a fingerprint must be 32 hex digits"),
        }
    }
}
