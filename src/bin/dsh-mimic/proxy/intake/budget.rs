//! The memory that the request bodies in flight share.
//!
//! A request states the most that it will need, and takes it bit by bit. It may take more only
//! while all that it still needs is free. So whoever took last can always finish, and bodies that
//! are half read never wait for each other in a ring.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

pub(super) struct Budget {
    free: AtomicUsize,
    /// Each request that waits holds a receiver.
    freed: watch::Sender<()>,
}

impl Budget {
    pub(super) fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            free: bytes.into(),
            freed: watch::Sender::new(()),
        })
    }

    pub(super) fn share(self: &Arc<Self>, need: usize, patience: Duration) -> Share {
        Share {
            budget: self.clone(),
            need,
            held: 0,
            patience,
        }
    }
}

/// One request's part of the budget. It goes back when this is dropped.
pub(super) struct Share {
    budget: Arc<Budget>,
    need: usize,
    held: usize,
    /// How much longer it may wait, in all.
    patience: Duration,
}

pub(super) struct NoRoom;

impl Share {
    /// Waits until it holds all that it needs.
    pub(super) async fn grow_to_need(&mut self) -> Result<(), NoRoom> {
        if self.try_grow_to(self.need) {
            return Ok(());
        }
        let mut freed = self.budget.freed.subscribe();
        while !self.try_grow_to(self.need) {
            let start = Instant::now();
            if timeout(self.patience, freed.changed()).await.is_err() {
                return Err(NoRoom);
            }
            self.patience = self.patience.saturating_sub(start.elapsed());
        }
        Ok(())
    }

    /// `bytes` must be within its need.
    pub(super) fn try_grow_to(&mut self, bytes: usize) -> bool {
        if bytes <= self.held {
            return true;
        }
        let (more, rest) = (bytes - self.held, self.need - self.held);
        let take = |free: usize| (rest <= free).then(|| free - more);
        let is_taken = self.budget.free.fetch_update(SeqCst, SeqCst, take).is_ok();
        if is_taken {
            self.held = bytes;
        }
        is_taken
    }

    pub(super) fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.held {
            self.budget.free.fetch_add(self.held - bytes, SeqCst);
            self.held = bytes;
            self.budget.freed.send_replace(());
        }
    }

    /// For when the need turns out to be smaller than was stated.
    pub(super) fn lower_need(&mut self, need: usize) {
        self.need = self.need.min(need);
        self.shrink_to(need);
    }

    pub(super) fn are_others_waiting(&self) -> bool {
        self.budget.freed.receiver_count() > 0
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
