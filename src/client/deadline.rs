//! The time that the provider has left.

use std::{pin::pin, time::Duration};

use tokio::time::{Instant, timeout};

use super::{Error, ErrorKind};
use crate::layer::second_try::TryRecord;

/// How long to wait for a usage chunk after the finish, or for the body of an error.
const GRACE: Duration = Duration::from_secs(5);

/// It runs only while we wait, so a slow caller uses none.
pub(super) struct Deadline {
    first_output_timeout: Duration,
    idle_timeout: Duration,
    limit: Duration,
    left: Duration,
    awaited: &'static str,
    /// Output that is held back or discarded counts too, and only this shows it.
    tries: TryRecord,
    known_progress: u64,
}

impl Deadline {
    pub(super) fn new(
        first_output_timeout: Duration,
        idle_timeout: Duration,
        tries: TryRecord,
    ) -> Self {
        Self {
            first_output_timeout,
            idle_timeout,
            limit: first_output_timeout,
            left: first_output_timeout,
            awaited: "first output",
            tries,
            known_progress: 0,
        }
    }

    pub(super) fn await_further_output(&mut self) {
        self.restart(self.idle_timeout, "further output");
    }

    pub(super) fn await_usage(&mut self) {
        self.restart(self.idle_timeout.min(GRACE), "usage");
    }

    pub(super) fn await_error_body(&mut self) {
        self.restart(self.left.min(GRACE), "error's body");
    }

    fn restart(&mut self, limit: Duration, awaited: &'static str) {
        (self.limit, self.left, self.awaited) = (limit, limit, awaited);
        self.known_progress = self.tries.lock().progress;
    }

    pub(super) async fn wait<T>(&mut self, future: impl Future<Output = T>) -> Result<T, Error> {
        let mut future = pin!(future);
        // A flood of keep-alives is always ready, and would never let the timer fire.
        while !self.left.is_zero() {
            let started = Instant::now();
            let output = timeout(self.left, &mut future).await;
            self.left = self.left.saturating_sub(started.elapsed());
            self.heed_tries();
            if let Ok(output) = output {
                return Ok(output);
            }
        }
        let message = format!("no {} within {:?}", self.awaited, self.limit);
        Err(Error::new(ErrorKind::Timeout, message))
    }

    fn heed_tries(&mut self) {
        let tries = self.tries.lock();
        let (progress, has_output) = (tries.progress, tries.has_output);
        drop(tries);
        if progress == self.known_progress {
            return;
        }
        if has_output {
            self.await_further_output();
        } else {
            self.restart(self.first_output_timeout, "first output");
        }
    }
}
