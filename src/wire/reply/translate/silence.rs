//! When a caller that hears nothing of a live reply is due a keep-alive.

use std::time::{Duration, Instant};

/// With no timer, a keep-alive can only follow a frame. So the longest silence is this plus the
/// upstream's own, which makes 10 seconds for frames that are 9 apart.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Silence {
    /// When the caller began to wait.
    since: Option<Instant>,
    /// Whether the upstream has sent anything meanwhile. One that has stalled must look stalled.
    hides_frame: bool,
}

impl Silence {
    pub(super) fn end(&mut self) {
        *self = Self::default();
    }

    pub(super) fn hide_frame(&mut self) {
        self.hides_frame = true;
    }

    /// Says whether a keep-alive is due, and if so counts it as heard.
    pub(super) fn take_due(&mut self, now: Instant) -> bool {
        let since = *self.since.get_or_insert(now);
        let is_due = self.hides_frame && now.duration_since(since) >= PATIENCE;
        if is_due {
            self.since = Some(now);
            self.hides_frame = false;
        }
        is_due
    }
}
