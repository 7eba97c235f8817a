//! Which remembered reply each turn of a history is.

use std::collections::HashMap;

use super::entry::{Entry, Key, Position};

/// From the surest sign that two equal replies are the same one, to none.
const SIGNS: [fn(&Position, &Position) -> bool; 3] = [
    |a, b| a.history == b.history,
    |a, b| a.answered == b.answered,
    |_, _| true,
];

/// The index of each turn's entry. An entry serves one turn, and of two as good the older is taken,
/// so that later replies don't change how the start of a history reads.
pub(super) fn find(entries: &[Entry], turns: &[(Key, Position)]) -> Vec<Option<usize>> {
    let mut unclaimed = HashMap::<&Key, Vec<usize>>::new();
    for (index, entry) in entries.iter().enumerate() {
        unclaimed.entry(&entry.key).or_default().push(index);
    }
    let mut found = vec![None; turns.len()];
    for sign in SIGNS {
        for ((key, position), found) in turns.iter().zip(&mut found) {
            if found.is_none()
                && let Some(equals) = unclaimed.get_mut(key)
            {
                let fits = |&index: &usize| sign(&entries[index].position, position);
                *found = equals.iter().position(fits).map(|at| equals.remove(at));
            }
        }
    }
    found
}
