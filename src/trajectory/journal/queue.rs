//! Lines on their way to the file, off the request's path.

use std::{
    fmt, io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use super::{entry::JournalEntry, file::JournalFile, worker::Worker};

/// Past this backlog, a request hashes its own body.
const MAX_HELD_BYTES: usize = 16 << 20;

/// Hashing has a thread of its own, so that a stalled disk keeps no request's body alive.
pub(super) struct Queue {
    hasher: Worker<JournalEntry>,
    writer: Arc<Worker<JournalEntry>>,
    losses: Losses,
}

impl Queue {
    pub(super) fn start(mut file: JournalFile) -> io::Result<Self> {
        let losses = Losses::default();
        let lost = losses.clone();
        let writer = Arc::new(Worker::start("journal-writer", move |entry| {
            file.append(entry).unwrap_or_else(|error| lost.add(error));
        })?);
        let (next, lost) = (writer.clone(), losses.clone());
        let hasher = Worker::start("journal-hasher", move |mut entry: JournalEntry| {
            entry.hash_body();
            hand_to(&next, entry, &lost);
        })?;
        Ok(Self {
            hasher,
            writer,
            losses,
        })
    }

    pub(super) fn push(&self, mut entry: JournalEntry) {
        if self.hasher.bytes() + entry.size() > MAX_HELD_BYTES {
            entry.hash_body();
        }
        hand_to(&self.hasher, entry, &self.losses);
    }

    pub(super) fn flush(&self, limit: Duration) -> bool {
        let start = Instant::now();
        self.hasher.wait(limit) && self.writer.wait(limit.saturating_sub(start.elapsed()))
    }

    pub(super) fn lost_lines(&self) -> u64 {
        self.losses.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Default)]
struct Losses(Arc<AtomicU64>);

impl Losses {
    fn add(&self, cause: impl fmt::Display) {
        self.0.fetch_add(1, Ordering::Relaxed);
        tracing::error!("a line of the journal was lost: {cause}");
    }
}

fn hand_to(worker: &Worker<JournalEntry>, entry: JournalEntry, losses: &Losses) {
    let size = entry.size();
    if !worker.push(entry, size) {
        losses.add("its queue is full, since the file takes lines too slowly");
    }
}
