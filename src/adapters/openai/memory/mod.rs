//! Each reply's reasoning, kept to be put back in the histories that hold the reply.
//!
//! `entry` is one remembered reply, `recall` matches entries to a history's turns, and `saved` is
//! the stored form.

mod entry;
mod recall;
mod saved;

use std::{
    cmp::Reverse,
    collections::HashSet,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use entry::{Entry, Key, Position, Positions};

use crate::{
    Conversation,
    route::Route,
    wire::{reply::Transcript, request::Request, splice::Splice},
};

/// How much is kept of replies that the latest history lacks, since another branch may hold them.
/// It is more than a context of a million tokens can.
const SPARE_BYTES: usize = 8 << 20;

/// The reasoning that [`Adapter::attach`](crate::adapters::Adapter::attach) remembers for one
/// conversation.
///
/// A saved [`Conversation`] holds no messages, and so none of this. To keep it, save it apart
/// through serde, and resume through serde or `parse`, which also takes a BOM. The model's
/// reasoning is in it as plain text. Clones share their state.
///
/// - Reasoning goes back only to the history that it came from. A reply is known by all that came
///   before it, or by its first call's random id, which outlasts a trimming of the history. Of two
///   equal replies to the same history, the later one's reasoning stays.
/// - Branches of one conversation share its memory. Besides what the latest request holds, it keeps
///   the 8 MiB that were used last.
/// - A reply that it doesn't know gets blank reasoning, if the model is DeepSeek's.
///
/// ```
/// use dsh_mimic::{Conversation, adapters::ReasoningMemory};
///
/// let conversation = Conversation::new();
/// let saved = serde_json::to_string(&ReasoningMemory::of(&conversation))?;
///
/// let resumed: Conversation = serde_json::to_string(&conversation)?.parse()?;
/// saved.parse::<ReasoningMemory>()?.restore_to(&resumed);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone)]
pub struct ReasoningMemory(SharedMemory);

type SharedMemory = Arc<Mutex<MemoryState>>;

#[derive(Default)]
struct MemoryState {
    /// Oldest first.
    entries: Vec<Entry>,
    /// How many requests have been seen, as the clock for `Entry::last_used`.
    requests: u64,
}

impl ReasoningMemory {
    /// The live memory of `conversation`.
    pub fn of(conversation: &Conversation) -> Self {
        Self(conversation.attachment())
    }

    /// Adds a copy of this memory to what `conversation` remembers.
    pub fn restore_to(&self, conversation: &Conversation) {
        let entries = self.state().entries.clone();
        Self::of(conversation).state().add(entries);
    }

    fn state(&self) -> MutexGuard<'_, MemoryState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The body with its reasoning put back, if that changes it, and a place for its reply.
    pub(super) fn put_back(
        &self,
        request: &Request<'_>,
        route: Route<'_>,
    ) -> (Option<String>, Place) {
        let mut positions = Positions::of(&request.items);
        let turns: Vec<_> = request.turns().filter(|t| !t.has_reasoning()).collect();
        let wanted: Vec<_> = turns
            .iter()
            .map(|turn| (Key::of_turn(*turn), positions.before(turn.at)))
            .collect();
        let place = Place {
            memory: self.clone(),
            position: positions.before(request.items.len()),
        };

        let mut state = self.state();
        let found = recall::find(&state.entries, &wanted);
        let mut splice = Splice::new(request.source);
        if request.is_thinking() {
            // Another server may refuse a field that it never sent.
            let takes_blank = route.may_reach_deepseek();
            for (turn, index) in turns.iter().zip(&found) {
                let reasoning = index.map_or("", |index| &state.entries[index].reasoning);
                if takes_blank || !reasoning.is_empty() {
                    turn.add_reasoning(&mut splice, reasoning);
                }
            }
        }
        state.mark_used(found.into_iter().flatten());
        state.forget_beyond(SPARE_BYTES);
        (splice.finish(), place)
    }
}

impl MemoryState {
    /// Of two replies that no history could tell apart, the later stays.
    fn add(&mut self, mut entries: Vec<Entry>) {
        let added: HashSet<_> = entries.iter().map(Entry::identity).collect();
        self.entries.retain(|old| !added.contains(&old.identity()));
        for entry in &mut entries {
            entry.last_used = self.requests;
        }
        self.entries.extend(entries);
    }

    fn mark_used(&mut self, indices: impl Iterator<Item = usize>) {
        self.requests += 1;
        for index in indices {
            self.entries[index].last_used = self.requests;
        }
    }

    /// Of the entries that the latest request did not use, keeps the most recently used that fit.
    fn forget_beyond(&mut self, spare_bytes: usize) {
        let mut spare: Vec<_> = (0..self.entries.len())
            .filter(|&index| self.entries[index].last_used < self.requests)
            .collect();
        spare.sort_by_key(|&index| Reverse((self.entries[index].last_used, index)));
        let mut is_kept = vec![true; self.entries.len()];
        let mut bytes = 0;
        for index in spare {
            bytes += self.entries[index].size();
            is_kept[index] = bytes <= spare_bytes;
        }
        let mut is_kept = is_kept.into_iter();
        self.entries.retain(|_| is_kept.next() == Some(true));
    }
}

impl fmt::Debug for ReasoningMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReasoningMemory")
            .field("replies", &self.state().entries.len())
            .finish()
    }
}

/// A place in the memory for the reply that is on its way.
pub(super) struct Place {
    memory: ReasoningMemory,
    position: Position,
}

impl Place {
    pub(super) fn remember(self, reply: Transcript) {
        let first_call_id = reply.calls.named().next().map(|call| call.id().to_owned());
        self.memory.state().add(vec![Entry {
            key: Key::new(first_call_id, &reply.text),
            position: self.position,
            reasoning: reply.reasoning,
            last_used: 0,
        }]);
    }
}
