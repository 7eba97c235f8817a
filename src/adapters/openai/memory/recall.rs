//! Which remembered reply each turn of a history is.

use std::collections::HashMap;

use super::entry::{Entry, Key, Position};

/// The index of each turn's entry.
///
/// One memory may serve several users' chats, and equal words don't show whose a reply is. So it is
/// known only by all that came before it, or by a call's id that no other reply can have.
pub(super) fn find(entries: &[Entry], turns: &[(Key, Position)]) -> Vec<Option<usize>> {
    let mut by_key = HashMap::<&Key, Vec<usize>>::new();
    for (index, entry) in entries.iter().enumerate() {
        by_key.entry(&entry.key).or_default().push(index);
    }
    let entry_of = |(key, position): &(Key, Position)| match by_key.get(key)?[..] {
        [only] if key.is_unique() => Some(only),
        ref equals => equals
            .iter()
            .copied()
            .find(|&index| entries[index].position == *position),
    };
    turns.iter().map(entry_of).collect()
}
