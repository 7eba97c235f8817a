//! A shell for each chat, up to a limit.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::chat_shell::ChatShell;

pub(super) struct Pool {
    limit: usize,
    /// One for each call under way, so that a full pool always has an idle shell to give up.
    permits: Semaphore,
    /// By conversation, the latest first. Calls from outside a task share one.
    shells: Mutex<VecDeque<(Option<String>, Arc<ChatShell>)>>,
}

/// A shell that stays in the pool while this lives.
pub(super) struct Lease<'p> {
    pub(super) shell: Arc<ChatShell>,
    _permit: Option<SemaphorePermit<'p>>,
}

impl Pool {
    pub(super) fn new(limit: usize) -> Self {
        let limit = limit.clamp(1, Semaphore::MAX_PERMITS);
        Self {
            limit,
            permits: Semaphore::new(limit),
            shells: Mutex::default(),
        }
    }

    pub(super) async fn lease(&self, chat: Option<&str>) -> Lease<'_> {
        let permit = self.permits.acquire().await.ok();
        let mut shells = self.shells.lock().unwrap_or_else(PoisonError::into_inner);
        let known = shells.iter().position(|(id, _)| id.as_deref() == chat);
        let (id, shell) = known
            .and_then(|at| shells.remove(at))
            .unwrap_or_else(|| (chat.map(String::from), Arc::default()));
        shells.push_front((id, shell.clone()));
        if shells.len() > self.limit
            && let Some(oldest_idle) =
                (shells.iter()).rposition(|(_, shell)| Arc::strong_count(shell) == 1)
        {
            shells.remove(oldest_idle);
        }
        Lease {
            shell,
            _permit: permit,
        }
    }
}
