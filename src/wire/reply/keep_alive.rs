//! Keep-alives, for a caller that gets nothing while a reply's events are held back.

use std::time::{Duration, Instant};

use crate::wire::Format;

/// The least time between keep-alives. The layer has no clock to wake it, so one is sent only after
/// an upstream frame. The longest silence is therefore this plus the gap between frames.
pub(super) const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct KeepAliveTimer {
    /// When the caller began to wait.
    since: Option<Instant>,
    /// Whether a frame has arrived since then. If not, no keep-alive is sent, so that the caller
    /// can detect a stalled upstream.
    has_held_frame: bool,
}

impl KeepAliveTimer {
    pub(super) fn reset(&mut self) {
        *self = Self::default();
    }

    pub(super) fn note_held_frame(&mut self) {
        self.has_held_frame = true;
    }

    /// Returns whether a keep-alive is due, and if so restarts the wait.
    pub(super) fn take_due(&mut self, now: Instant, interval: Duration) -> bool {
        let since = *self.since.get_or_insert(now);
        let is_due = self.has_held_frame && now.duration_since(since) >= interval;
        if is_due {
            self.since = Some(now);
            self.has_held_frame = false;
        }
        is_due
    }
}

/// A keep-alive in this format. `latest` is the data of an event that the caller has received.
pub(super) fn keep_alive(format: Format, is_stream: bool, latest: Option<&str>) -> String {
    if !is_stream {
        return "\n".into();
    }
    let event = latest.and_then(|latest| format.api().keep_alive(latest));
    // Clients reject any event before a stream's opening one, so fall back on an SSE comment.
    event.unwrap_or_else(|| ": keep-alive\n\n".into())
}
