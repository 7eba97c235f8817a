//! Lets a body learn that its frames have reached the socket.
//!
//! hyper merges the frames that are ready into one write, and discards its buffer when
//! a body fails. Separate frames and a reset after whole events both need this signal.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
};

#[derive(Clone, Default)]
pub(crate) struct Flush(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    buffered: bool,
    waiter: Option<Waker>,
}

impl Flush {
    /// Notes that hyper has been handed something to write.
    pub(super) fn buffered(&self) {
        self.lock().buffered = true;
    }

    /// Notes that hyper's buffer is empty.
    pub(crate) fn done(&self) {
        let waiter = std::mem::take(&mut *self.lock()).waiter;
        if let Some(waiter) = waiter {
            waiter.wake();
        }
    }

    pub(super) fn poll_done(&self, cx: &Context<'_>) -> Poll<()> {
        let mut state = self.lock();
        if !state.buffered {
            return Poll::Ready(());
        }
        state.waiter = Some(cx.waker().clone());
        Poll::Pending
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
