//! A thread behind a bounded queue.

use std::{
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

/// Enough for a disk that stalls for seconds under a busy proxy, and little beside its other memory.
const MAX_ITEMS: u64 = 16_384;
const MAX_BYTES: usize = 32 << 20;
/// How long a drop waits for what is queued.
const LAST_WAIT: Duration = Duration::from_millis(500);

/// Its thread ends with it, unless that is stuck in its work.
pub(super) struct Worker<T> {
    running: Option<Running<T>>,
    progress: Arc<WorkerProgress>,
}

struct Running<T> {
    sender: mpsc::Sender<(T, usize)>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
struct WorkerProgress {
    counts: Mutex<WorkerCounts>,
    advanced: Condvar,
}

#[derive(Default)]
struct WorkerCounts {
    pushed: u64,
    done: u64,
    /// Of the items that are not done, the one in hand included.
    bytes: usize,
}

impl WorkerProgress {
    fn counts(&self) -> MutexGuard<'_, WorkerCounts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Send + 'static> Worker<T> {
    pub(super) fn start(name: &str, mut work: impl FnMut(T) + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel::<(T, usize)>();
        let progress = Arc::<WorkerProgress>::default();
        let shared = progress.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            for (item, bytes) in receiver {
                work(item);
                let mut counts = shared.counts();
                counts.done += 1;
                counts.bytes -= bytes;
                shared.advanced.notify_all();
            }
        })?;
        Ok(Self {
            running: Some(Running { sender, thread }),
            progress,
        })
    }
}

impl<T> Worker<T> {
    /// Says whether there was room. An empty queue has room for an item of any size.
    pub(super) fn push(&self, item: T, bytes: usize) -> bool {
        let mut counts = self.progress.counts();
        let waiting = counts.pushed - counts.done;
        if waiting >= MAX_ITEMS || (waiting > 0 && counts.bytes + bytes > MAX_BYTES) {
            return false;
        }
        let send = |running: &Running<T>| running.sender.send((item, bytes)).is_ok();
        let is_sent = self.running.as_ref().is_some_and(send);
        if is_sent {
            counts.pushed += 1;
            counts.bytes += bytes;
        }
        is_sent
    }

    pub(super) fn bytes(&self) -> usize {
        self.progress.counts().bytes
    }

    /// Says whether all that was pushed before the call got done in time.
    pub(super) fn wait(&self, limit: Duration) -> bool {
        let counts = self.progress.counts();
        let goal = counts.pushed;
        let (counts, _) = self
            .progress
            .advanced
            .wait_timeout_while(counts, limit, |counts| counts.done < goal)
            .unwrap_or_else(PoisonError::into_inner);
        counts.done >= goal
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        let Some(Running { sender, thread }) = self.running.take() else {
            return;
        };
        drop(sender);
        if self.wait(LAST_WAIT) {
            drop(thread.join());
        } else {
            let counts = self.progress.counts();
            let left = counts.pushed - counts.done;
            drop(counts);
            tracing::error!("the journal was closed with {left} of its lines still unwritten");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stalled_queue_is_bounded_in_items_and_in_bytes() {
        for (bytes, room) in [(0, MAX_ITEMS), (MAX_BYTES / 4, 4), (MAX_BYTES * 2, 1)] {
            let (release, stall) = mpsc::channel::<()>();
            let worker = Worker::start("test", move |()| assert!(stall.recv().is_err())).unwrap();
            let taken = (0..=MAX_ITEMS).filter(|_| worker.push((), bytes)).count();
            assert_eq!(taken as u64, room);
            assert!(!worker.wait(Duration::ZERO));
            drop(release);
            assert!(worker.wait(Duration::MAX) && worker.push((), bytes));
        }
    }
}
