//! An append-only record of requests and replies.

mod file;
pub(super) mod record;
mod recorder;
mod service;

use std::{
    fmt, io,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use file::JournalFile;
pub use service::{JournalBody, JournalFuture, Journaled};

/// A JSON Lines file of each decision and reply, and the tower layer that writes it.
///
/// Put it last, just above the transport, where it sees the bytes that are sent. It holds no header
/// and no key. A line that can't be written is logged as an error, and the request goes on. Writes
/// block, so keep the file on a local disk.
#[derive(Clone)]
pub struct Journal(Arc<Mutex<JournalFile>>);

impl Journal {
    /// Opens or creates a journal to append to, and on Unix makes it readable by its owner only.
    ///
    /// # Errors
    ///
    /// The file can't be opened, or holds something other than a journal. The message names it.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        JournalFile::open(path)
            .map(|file| Self(Arc::new(Mutex::new(file))))
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }

    fn file(&self) -> MutexGuard<'_, JournalFile> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
