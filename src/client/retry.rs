//! When to try again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use super::Error;

/// How often, and for how long, a transient failure is retried.
///
/// The default is five retries, with delays that double from 0.5 s to 10 s plus jitter, and at most
/// 60 s of waiting in all. Nothing is retried once reasoning or text has reached the caller.
#[derive(Clone, Debug)]
pub struct Retry {
    max_retries: usize,
    first_delay: Duration,
    max_total_wait: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            max_retries: 5,
            first_delay: Duration::from_millis(500),
            max_total_wait: Duration::from_secs(60),
        }
    }
}

impl Retry {
    /// The most tries after the first. Zero turns retries off.
    pub fn with_max_retries(mut self, max_retries: usize) -> Self {
        self.max_retries = max_retries;
        self
    }

    /// The delay before the first retry, before jitter.
    pub fn with_first_delay(mut self, delay: Duration) -> Self {
        self.first_delay = delay;
        self
    }

    /// The most time spent waiting between tries. A `Retry-After` beyond it fails at once.
    pub fn with_max_total_wait(mut self, wait: Duration) -> Self {
        self.max_total_wait = wait;
        self
    }

    pub(super) fn schedule(&self) -> Schedule {
        let backoff = ExponentialBuilder::new()
            .with_jitter()
            .with_min_delay(self.first_delay)
            .with_max_delay(self.first_delay.max(Duration::from_secs(10)))
            .with_max_times(self.max_retries);
        Schedule {
            delays: backoff.build(),
            wait_left: self.max_total_wait,
        }
    }
}

pub(super) struct Schedule {
    delays: ExponentialBackoff,
    wait_left: Duration,
}

impl Schedule {
    /// How long to wait before the next try, or `None` to give up.
    pub(super) fn delay_after(&mut self, error: &Error) -> Option<Duration> {
        if !error.is_transient() {
            return None;
        }
        let delay = self
            .delays
            .next()?
            .max(error.retry_after().unwrap_or_default());
        self.wait_left = self.wait_left.checked_sub(delay)?;
        Some(delay)
    }
}
