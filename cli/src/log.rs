//! Everything that goes to stderr: the command's notes, and the library's errors.

use std::{
    io::{self, Write},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

/// A fault tends to repeat with every request, so the first lines tell it all.
const MAX_HELD_BYTES: usize = 2 << 10;
/// A request's line has at most 1,000 characters, so these take a few MiB.
const MAX_QUEUED_LINES: usize = 4096;
/// How long the exit waits for stderr.
const LAST_WAIT: Duration = Duration::from_secs(1);

/// The guard is never dropped: if the queue were full, it would say so on stdout, and might block.
static QUEUE: OnceLock<(NonBlocking, WorkerGuard)> = OnceLock::new();
/// The lines that were given to the queue and have not come out of it, those it dropped included.
static UNWRITTEN_LINES: AtomicU64 = AtomicU64::new(0);
static REFUSED_LINES: AtomicU64 = AtomicU64::new(0);

/// The process's one log. Dropping it writes what it held, and flushes.
pub(crate) struct Log(Arc<Held>);

impl Log {
    pub(crate) fn live() -> Self {
        install(|| Live);
        Self(Arc::default())
    }

    /// The library's errors are kept until the end.
    pub(crate) fn held() -> Self {
        let held = Arc::<Held>::default();
        install(held.clone());
        Self(held)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        write(&self.0.bytes());
        let start = Instant::now();
        while UNWRITTEN_LINES.load(SeqCst) > dropped_lines() && start.elapsed() < LAST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// From now on nobody waits for stderr, and a line that finds the queue full is lost. It is for
/// commands that carry traffic: the others had better wait for a slow reader, such as a pager.
pub(crate) fn start_queue() -> io::Result<()> {
    QUEUE.get_or_init(|| {
        NonBlockingBuilder::default()
            .buffered_lines_limit(MAX_QUEUED_LINES)
            .finish(QueueOutput { reported_losses: 0 })
    });
    Ok(())
}

/// The lines that stderr refused, or that found the queue full.
pub(crate) fn lost_lines() -> u64 {
    REFUSED_LINES.load(SeqCst) + dropped_lines()
}

fn dropped_lines() -> u64 {
    let counter = QUEUE.get().map(|(queue, _)| queue.error_counter());
    counter.map_or(0, |counter| counter.dropped_lines() as u64)
}

/// One line with its end, in one write.
pub(crate) fn write(line: &[u8]) {
    if line.is_empty() {
        return;
    }
    match QUEUE.get() {
        Some((queue, _)) => {
            UNWRITTEN_LINES.fetch_add(1, SeqCst);
            drop(queue.clone().write(line));
        }
        None => write_now(line),
    }
}

fn write_now(line: &[u8]) {
    if io::stderr().write_all(line).is_err() {
        REFUSED_LINES.fetch_add(1, SeqCst);
    }
}

/// The queue's far end. Once stderr works again, it says how many lines were lost.
struct QueueOutput {
    reported_losses: u64,
}

impl Write for QueueOutput {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        write_now(line);
        let lost = lost_lines();
        if lost > self.reported_losses {
            let notice = format!("log lines lost: {}\n", lost - self.reported_losses);
            if io::stderr().write_all(notice.as_bytes()).is_ok() {
                self.reported_losses = lost;
            }
        }
        UNWRITTEN_LINES.fetch_sub(1, SeqCst);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Other crates' logs would repeat errors that the command reports itself.
fn install(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(writer)
        .finish()
        .with(
            Targets::new()
                .with_target("dsh_mimic", tracing::Level::ERROR)
                .with_target("dsh_mimic::reply", tracing::Level::WARN)
                .with_target("dsh_mimic::upstream", tracing::Level::WARN),
        )
        .init();
}

/// It never fails, since the subscriber would report that with `eprintln!`, which can panic.
struct Live;

impl Write for Live {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        write(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Held(Mutex<Vec<u8>>);

impl Held {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Held {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes();
        if bytes.len() < MAX_HELD_BYTES {
            bytes.extend(line);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
