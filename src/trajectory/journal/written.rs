//! The long texts that a journal's file already holds.

use std::collections::HashSet;

/// Past this many texts, each is written out once more, which bounds the memory.
const MAX_REMEMBERED: usize = 16_384;

/// By their hashes.
#[derive(Default)]
pub(super) struct WrittenTexts(HashSet<String>);

impl WrittenTexts {
    /// Says whether a text must be written out, and counts it as written.
    pub(super) fn is_new(&mut self, hash: &str) -> bool {
        if self.0.len() >= MAX_REMEMBERED {
            self.0.clear();
        }
        self.0.insert(hash.to_owned())
    }
}
