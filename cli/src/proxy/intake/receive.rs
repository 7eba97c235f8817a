//! A body's bytes off the wire, at a pace that keeps nobody else out.

use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};

use super::{CHECK_INTERVAL, CROWDED_TIMEOUT, IntakeFailure, budget::MemoryBudget};

/// Less than this in one caller's timeout is a trickle, and counts as nothing.
const LEAST_GAIN: usize = 16 << 10;

/// The pace for a caller that holds memory while others wait for it.
const CROWDED_GAIN: usize = 1 << 20;

/// Adds to `bytes` until the body ends or they are more than `enough`, and says whether it ended.
/// `reserved_in` is the budget of which the body holds a part.
pub(super) async fn receive(
    body: &mut Body,
    bytes: &mut Vec<u8>,
    enough: usize,
    caller_timeout: Duration,
    reserved_in: Option<&MemoryBudget>,
) -> Result<bool, IntakeFailure> {
    let mut usual = Pace::new(LEAST_GAIN, caller_timeout);
    let mut crowded = Pace::new(CROWDED_GAIN, CROWDED_TIMEOUT);
    while bytes.len() <= enough {
        if let Ok(frame) = timeout(CHECK_INTERVAL, body.frame()).await {
            let Some(frame) = frame else {
                return Ok(true);
            };
            if let Some(data) = frame.map_err(IntakeFailure::Unreadable)?.data_ref() {
                bytes.extend_from_slice(data);
                usual.count(data.len());
                crowded.count(data.len());
            }
        }
        let is_in_the_way = reserved_in.is_some_and(MemoryBudget::is_full);
        if usual.is_missed() || (is_in_the_way && crowded.is_missed()) {
            return Err(IntakeFailure::Stalled);
        }
    }
    Ok(false)
}

/// A demand that each `step` bytes arrive within `timeout`.
struct Pace {
    step: usize,
    timeout: Duration,
    step_began: Instant,
    gained: usize,
}

impl Pace {
    fn new(step: usize, timeout: Duration) -> Self {
        Self {
            step,
            timeout,
            step_began: Instant::now(),
            gained: 0,
        }
    }

    fn count(&mut self, bytes: usize) {
        self.gained += bytes;
        if self.gained >= self.step {
            *self = Self::new(self.step, self.timeout);
        }
    }

    fn is_missed(&self) -> bool {
        self.step_began.elapsed() >= self.timeout
    }
}
