//! An append-only record of requests and replies.
//!
//! An `entry` is captured on the request's path, and goes through the `queue` to `worker` threads.
//! They turn it into a `record` and append that to the `file`. `written` tracks the long texts that
//! the file already holds.

mod entry;
mod file;
mod queue;
mod record;
mod worker;
mod written;

use std::{fmt, io, path::Path, sync::Arc, time::Duration};

use bytes::Bytes;
use entry::JournalEntry;
use file::JournalFile;
use queue::Queue;
pub use record::{JournalLine, Record, ReplyRecord, RequestRecord};

use super::{Observed, Observer, ObserverLayer, Reading};

/// A JSON Lines file of each decision and reply.
///
/// It is an [`Observer`], and also a tower layer with itself as the only observer. Put it just above
/// the transport, where it sees the bytes that are sent. It holds no header and no key.
///
/// No request waits for the disk: two threads of the journal's own hash and write. A line that can't
/// be written, or finds 16,384 others or 32 MiB waiting, is lost, counted and logged as an error. If
/// the file is renamed, removed or truncated, the next line starts a new one at its path.
///
/// Dropping the last clone ends the threads, and waits up to a second for lines that are still queued.
#[derive(Clone)]
pub struct Journal(Arc<Queue>);

impl Journal {
    /// Opens or creates a journal to append to, and on Unix makes it readable by its owner only.
    ///
    /// It opens the file and checks its start on the calling thread, so that a wrong path is an error.
    ///
    /// # Errors
    ///
    /// The file can't be opened, or holds something other than a journal. The message names it. Or a
    /// thread can't be started.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let file = JournalFile::open(path).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        })?;
        Ok(Self(Arc::new(Queue::start(file)?)))
    }

    /// Blocks until each line so far is written or lost, and says whether that was within `limit`.
    /// Call it before you read the file.
    #[must_use]
    pub fn flush(&self, limit: Duration) -> bool {
        self.0.flush(limit)
    }

    /// The lines that could not be written, or found the queue full.
    pub fn lost_lines(&self) -> u64 {
        self.0.lost_lines()
    }
}

impl Observer for Journal {
    /// The request's id.
    type State = String;

    fn on_request(&self, request: &http::Request<Bytes>) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        self.0.push(JournalEntry::request(id.clone(), request));
        id
    }

    fn on_reply(&self, id: String, reading: &Reading) {
        self.0.push(JournalEntry::reply(id, reading));
    }

    fn needs_content(&self) -> bool {
        true
    }
}

impl<S> tower_layer::Layer<S> for Journal {
    type Service = Observed<S>;

    fn layer(&self, inner: S) -> Observed<S> {
        ObserverLayer::new()
            .with_observer(self.clone())
            .layer(inner)
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}
