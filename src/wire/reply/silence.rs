//! When a caller that hears nothing of a live reply is due a keep-alive.

use std::time::{Duration, Instant};

use crate::wire::Format;

/// With no timer, a keep-alive can only follow a frame. So the longest silence is this plus the
/// upstream's own, which makes 10 seconds for frames that are 9 apart.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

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
    pub(super) fn take_due(&mut self, now: Instant, patience: Duration) -> bool {
        let since = *self.since.get_or_insert(now);
        let is_due = self.hides_frame && now.duration_since(since) >= patience;
        if is_due {
            self.since = Some(now);
            self.hides_frame = false;
        }
        is_due
    }
}

/// Bytes that say nothing. `latest` is the data of an event that the caller has had.
pub(super) fn keep_alive(format: Format, is_stream: bool, latest: Option<&str>) -> String {
    if !is_stream {
        return "\n".into();
    }
    let event = latest.and_then(|latest| format.shape().keep_alive(latest));
    // Callers take no event before a stream's first.
    event.unwrap_or_else(|| ": keep-alive\n\n".into())
}
