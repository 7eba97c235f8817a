//! The waits that an agent's tasks have decided, so that two clicks in one process run a call once even
//! over a store that writes unconditionally.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::client::Chat;

const MAX_REMEMBERED: usize = 4096;

/// The latest last. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Decisions(Arc<Mutex<VecDeque<String>>>);

impl Decisions {
    /// The right to decide the call that waits in this revision of the chat, unless it is taken.
    pub(super) fn claim(&self, chat: &Chat, call_id: &str) -> Option<Claim> {
        let wait = format!("{} {} {call_id}", chat.revision(), chat.conversation().id());
        let mut decided = self.lock();
        if decided.contains(&wait) {
            return None;
        }
        if decided.len() == MAX_REMEMBERED {
            decided.pop_front();
        }
        decided.push_back(wait.clone());
        Some(Claim {
            decisions: self.clone(),
            wait: Some(wait),
        })
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it lets the call be decided again.
pub(super) struct Claim {
    decisions: Decisions,
    wait: Option<String>,
}

impl Claim {
    pub(super) fn keep(mut self) {
        self.wait = None;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(wait) = &self.wait {
            self.decisions.lock().retain(|decided| decided != wait);
        }
    }
}
