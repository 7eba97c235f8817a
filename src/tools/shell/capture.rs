//! The head and tail of any amount of output, in bounded memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::tools::{CLIPPED, MAX_OUTPUT, head};

/// Bytes kept at each end: enough for half of the characters, at four bytes each.
const KEPT: usize = MAX_OUTPUT * 2;

#[derive(Default)]
pub(super) struct Capture {
    bytes: Vec<u8>,
    total: u64,
}

impl Capture {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 8 * KEPT {
            // What is left is still too long to show whole, so the seam is always clipped away.
            self.bytes.drain(KEPT..self.bytes.len() - 2 * KEPT);
        }
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }

    /// At most `limit` characters, without one final newline.
    pub(super) fn into_text(self, limit: usize) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let text = text.strip_suffix('\n').unwrap_or(&text);
        if head(text, limit).len() == text.len() {
            return text.to_owned();
        }
        let mark = format!(
            "\n{CLIPPED} The output was {} bytes. Filter it, or send it to a file.\n",
            self.total
        );
        let half = (limit - mark.len()) / 2;
        let tail_start = text
            .char_indices()
            .nth_back(half - 1)
            .map_or(0, |(at, _)| at);
        [head(text, half), &mark, &text[tail_start..]].concat()
    }
}

/// What no call has shown yet, from the shell and from the jobs that outlived earlier shells.
#[derive(Clone, Default)]
pub(super) struct Unshown(Arc<Mutex<Capture>>);

impl Unshown {
    pub(super) fn push(&self, bytes: &[u8]) {
        self.lock().push(bytes);
    }

    pub(super) fn take(&self) -> Capture {
        std::mem::take(&mut self.lock())
    }

    /// Undoes a `take`, in front of what came since.
    pub(super) fn put_back(&self, mut earlier: Capture) {
        let mut later = self.lock();
        earlier.total += later.total - later.bytes.len() as u64;
        earlier.push(&later.bytes);
        *later = earlier;
    }

    fn lock(&self) -> MutexGuard<'_, Capture> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
