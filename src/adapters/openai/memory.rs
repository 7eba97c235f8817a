//! Each reply's reasoning, kept until its message leaves the history.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::wire::{
    reply::Transcript,
    request::{Item, Request},
    splice::Splice,
};

/// How a reply is known again in a history.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    FirstCall(String),
    Text(u64),
}

impl Key {
    fn new(first_call_id: Option<String>, text: &str) -> Self {
        match first_call_id.filter(|id| !id.is_empty()) {
            Some(id) => Self::FirstCall(id),
            None => Self::Text(fingerprint(text.trim())),
        }
    }
}

struct Entry {
    /// The message that the reply answered, which tells two equal replies apart.
    answered: u64,
    reasoning: String,
}

#[derive(Clone, Default)]
pub(super) struct Memory(Arc<Mutex<HashMap<Key, Vec<Entry>>>>);

impl Memory {
    fn entries(&self) -> MutexGuard<'_, HashMap<Key, Vec<Entry>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The body with its reasoning put back. Whatever the history no longer holds is forgotten.
    pub(super) fn restore(&self, request: &Request<'_>) -> Option<String> {
        let mut entries = self.entries();
        let mut unclaimed = std::mem::take(&mut *entries);
        let mut splice = Splice::new(request.source);
        let is_thinking = request.is_thinking();
        // A server that never sent the field may refuse it.
        let is_deepseek = request.model.to_ascii_lowercase().contains("deepseek");
        for turn in request.turns().filter(|turn| !turn.has_reasoning()) {
            let key = Key::new(turn.call_ids().next().map(Into::into), &turn.text());
            let entry = unclaimed
                .get_mut(&key)
                .filter(|all| !all.is_empty())
                .map(|all| {
                    let answered = last_fingerprint(&request.items[..turn.at]);
                    all.remove(all.iter().position(|e| e.answered == answered).unwrap_or(0))
                });
            let reasoning = entry.as_ref().map_or("", |entry| &entry.reasoning);
            if is_thinking && (is_deepseek || !reasoning.is_empty()) {
                turn.add_reasoning(&mut splice, reasoning);
            }
            if let Some(entry) = entry {
                entries.entry(key).or_default().push(entry);
            }
        }
        // A title or a summary may hold any part of the history.
        if request.constrains_reply() {
            for (key, all) in unclaimed {
                entries.entry(key).or_default().extend(all);
            }
        }
        splice.finish()
    }

    pub(super) fn next_place(&self, request: &Request<'_>) -> Place {
        Place {
            memory: self.clone(),
            answered: last_fingerprint(&request.items),
        }
    }
}

/// A place in the memory for the reply that is on its way.
pub(super) struct Place {
    memory: Memory,
    answered: u64,
}

impl Place {
    pub(super) fn remember(self, reply: Transcript) {
        let first_call_id = reply.calls.named().next().map(|call| call.id().to_owned());
        let key = Key::new(first_call_id, &reply.text);
        self.memory.entries().entry(key).or_default().push(Entry {
            answered: self.answered,
            reasoning: reply.reasoning,
        });
    }
}

fn last_fingerprint(items: &[Item<'_>]) -> u64 {
    fingerprint(items.last().map_or("", |item| item.source))
}

fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
