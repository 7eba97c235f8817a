//! An append-only record of requests and replies.

mod entry;
mod file;
mod queue;
pub(super) mod record;
mod recorder;
mod service;
mod worker;
mod written;

use std::{
    fmt, io,
    panic::{RefUnwindSafe, UnwindSafe},
    path::Path,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use entry::Entry;
use file::JournalFile;
use queue::Queue;
pub use service::{JournalBody, JournalFuture, Journaled};

/// A JSON Lines file of each decision and reply, and the tower layer that writes it.
///
/// Put it last, just above the transport, where it sees the bytes that are sent. It holds no header
/// and no key. A line that can't be written is counted and logged as an error, and the request goes
/// on. If the file is renamed, removed or truncated, the next line starts a new one at its path.
#[derive(Clone)]
pub struct Journal {
    sink: Sink,
    losses: Losses,
}

// A panic loses a line at worst. The queue's thread handles would take these away.
impl UnwindSafe for Journal {}
impl RefUnwindSafe for Journal {}

#[derive(Clone)]
enum Sink {
    Direct(Arc<Mutex<JournalFile>>),
    Queued(Arc<Queue>),
}

impl Journal {
    /// Opens or creates a journal to append to, and on Unix makes it readable by its owner only.
    ///
    /// A request's line is in the file before it is sent, and a reply's by the time that it ends.
    /// Writes block, so keep the file on a local disk, or use [`open_queued`](Self::open_queued).
    ///
    /// # Errors
    ///
    /// The file can't be opened, or holds something other than a journal. The message names it.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            sink: Sink::Direct(Arc::new(Mutex::new(open_file(path.as_ref())?))),
            losses: Losses::default(),
        })
    }

    /// Like [`open`](Self::open), but no request waits for the disk: two threads of the journal's
    /// own hash and write. A line that finds 16,384 others waiting, or 32 MiB, is lost.
    ///
    /// Call [`flush`](Self::flush) before you read the file. Dropping the last clone ends the
    /// threads, and blocks for up to a second if lines are still waiting.
    ///
    /// # Errors
    ///
    /// As for `open`, or a thread can't be started.
    pub fn open_queued(path: impl AsRef<Path>) -> io::Result<Self> {
        let losses = Losses::default();
        let queue = Queue::start(open_file(path.as_ref())?, &losses)?;
        Ok(Self {
            sink: Sink::Queued(Arc::new(queue)),
            losses,
        })
    }

    /// Blocks until each line so far is written or lost, and says whether that was within `limit`.
    #[must_use]
    pub fn flush(&self, limit: Duration) -> bool {
        match &self.sink {
            Sink::Direct(_) => true,
            Sink::Queued(queue) => queue.flush(limit),
        }
    }

    /// The lines that could not be written, or found the queue full.
    pub fn lost_lines(&self) -> u64 {
        self.losses.0.load(Ordering::Relaxed)
    }

    fn write(&self, mut entry: Entry) {
        match &self.sink {
            Sink::Direct(file) => {
                // Before the lock, which other requests wait for.
                entry.hash_body();
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.append(entry)
                    .unwrap_or_else(|error| self.losses.add(error));
            }
            Sink::Queued(queue) => queue.push(entry),
        }
    }
}

fn open_file(path: &Path) -> io::Result<JournalFile> {
    JournalFile::open(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

#[derive(Clone, Default)]
struct Losses(Arc<AtomicU64>);

impl Losses {
    fn add(&self, cause: impl fmt::Display) {
        self.0.fetch_add(1, Ordering::Relaxed);
        tracing::error!("a line of the journal was lost: {cause}");
    }
}

impl<S> tower_layer::Layer<S> for Journal {
    type Service = Journaled<S>;

    fn layer(&self, inner: S) -> Journaled<S> {
        Journaled {
            inner,
            journal: self.clone(),
        }
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}
