//! A proxy's journal, if it has one.

use std::{io, path::PathBuf, time::Duration};

use dsh_mimic::trajectory::Journal;
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};

/// A stalled disk must not keep the command from ending.
const FLUSH_LIMIT: Duration = Duration::from_secs(3);

/// Its threads and its file go with the last clone, and the last request.
#[derive(Clone)]
pub(crate) struct OwnJournal(pub(super) Option<Journal>);

impl OwnJournal {
    /// It opens the file off the executor, where other proxies may be relaying streams.
    pub(super) async fn open(path: Option<PathBuf>) -> io::Result<Self> {
        let Some(path) = path else {
            return Ok(Self(None));
        };
        let journal = spawn_blocking(|| Journal::open(path)).await??;
        Ok(Self(Some(journal)))
    }

    pub(super) fn lost_lines(&self) -> u64 {
        self.0.as_ref().map_or(0, Journal::lost_lines)
    }

    /// Whether every line so far is in the file.
    pub(crate) fn is_whole(&self) -> bool {
        let is_flushed = |journal: &Journal| journal.flush(Duration::ZERO);
        self.0.as_ref().is_none_or(is_flushed) && self.lost_lines() == 0
    }

    /// It polls, since a blocking task could not be cancelled by a second signal.
    pub(crate) async fn flush(&self) {
        let deadline = Instant::now() + FLUSH_LIMIT;
        while let Some(journal) = &self.0
            && !journal.flush(Duration::ZERO)
            && Instant::now() < deadline
        {
            sleep(Duration::from_millis(2)).await;
        }
    }
}
