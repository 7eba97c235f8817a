//! Keeps a blocking thread from changing a file once its caller is gone.

use std::{
    io::{self, ErrorKind},
    sync::{Arc, Mutex, PoisonError},
};

/// The blocking thread's permission to make changes.
pub(in crate::tools) struct Permit {
    is_wanted: Arc<Mutex<bool>>,
}

/// Its drop waits for a change that is under way, and forbids any later one.
pub(in crate::tools) struct RevokeOnDrop(Permit);

impl Permit {
    pub(in crate::tools) fn new() -> (Self, RevokeOnDrop) {
        let is_wanted = Arc::new(Mutex::new(true));
        let callers = Self {
            is_wanted: is_wanted.clone(),
        };
        (Self { is_wanted }, RevokeOnDrop(callers))
    }

    /// `change` holds up a caller that cancels, so slow work such as a sync belongs outside it.
    pub(in crate::tools) fn commit<T>(
        &self,
        change: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        let is_wanted = self
            .is_wanted
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if !*is_wanted {
            return Err(io::Error::new(ErrorKind::Interrupted, "it was cancelled"));
        }
        change()
    }
}

impl Drop for RevokeOnDrop {
    fn drop(&mut self) {
        *self
            .0
            .is_wanted
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = false;
    }
}
