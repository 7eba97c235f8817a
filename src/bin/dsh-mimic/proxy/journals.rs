//! The journals of one proxy.

use std::{io, path::Path, time::Duration};

use dsh_mimic::trajectory::Journal;
use tokio::time::{Instant, sleep};

const FLUSH_LIMIT: Duration = Duration::from_secs(3);

/// Their threads and files go with the last clone, and the last request.
#[derive(Clone)]
pub(crate) struct Journals(Vec<Journal>);

impl Journals {
    pub(super) fn open<'a>(paths: impl Iterator<Item = &'a Path>) -> io::Result<Self> {
        paths
            .map(Journal::open_queued)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Journal> {
        self.0.iter()
    }

    pub(super) fn lost_lines(&self) -> u64 {
        self.iter().map(Journal::lost_lines).sum()
    }

    /// It polls, since a blocking task could not be cancelled by a second signal.
    pub(crate) async fn flush(&self) {
        let deadline = Instant::now() + FLUSH_LIMIT;
        for journal in self.iter() {
            while !journal.flush(Duration::ZERO) && Instant::now() < deadline {
                sleep(Duration::from_millis(2)).await;
            }
        }
    }
}
