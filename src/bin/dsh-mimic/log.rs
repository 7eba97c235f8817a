//! Everything that goes to stderr: the command's notes, and the library's errors.

use std::{
    io::{self, Write},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

/// A fault tends to repeat with every request, so the first lines tell it all.
const MAX_HELD_BYTES: usize = 2 << 10;
const MAX_QUEUED_LINES: usize = 16_384;
const MAX_QUEUED_BYTES: usize = 1 << 20;
/// How long the exit waits for stderr.
const LAST_WAIT: Duration = Duration::from_secs(1);

static QUEUE: OnceLock<SyncSender<Vec<u8>>> = OnceLock::new();
/// The line that is being written is among them.
static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);
static LOST_LINES: AtomicU64 = AtomicU64::new(0);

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
        while QUEUED_BYTES.load(SeqCst) > 0 && start.elapsed() < LAST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// From now on nobody waits for stderr, and a line that finds the queue full is lost. It is for
/// commands that carry traffic: the others had better wait for a slow reader, such as a pager.
pub(crate) fn start_queue() -> io::Result<()> {
    let (sender, lines) = mpsc::sync_channel(MAX_QUEUED_LINES);
    thread::Builder::new()
        .name("log".into())
        .spawn(|| drain(lines))?;
    QUEUE.get_or_init(|| sender);
    Ok(())
}

/// The lines that stderr refused, or that found the queue full.
pub(crate) fn lost_lines() -> u64 {
    LOST_LINES.load(SeqCst)
}

/// One line with its end, in one write.
pub(crate) fn write(line: &[u8]) {
    let Some(queue) = QUEUE.get() else {
        write_now(line);
        return;
    };
    let ahead = QUEUED_BYTES.fetch_add(line.len(), SeqCst);
    if ahead >= MAX_QUEUED_BYTES || queue.try_send(line.into()).is_err() {
        QUEUED_BYTES.fetch_sub(line.len(), SeqCst);
        LOST_LINES.fetch_add(1, SeqCst);
    }
}

fn write_now(line: &[u8]) {
    if io::stderr().write_all(line).is_err() {
        LOST_LINES.fetch_add(1, SeqCst);
    }
}

fn drain(lines: Receiver<Vec<u8>>) {
    let mut reported = 0;
    for line in lines {
        write_now(&line);
        let lost = lost_lines();
        if lost > reported {
            let notice = format!("log lines lost: {}\n", lost - reported);
            if io::stderr().write_all(notice.as_bytes()).is_ok() {
                reported = lost;
            }
        }
        QUEUED_BYTES.fetch_sub(line.len(), SeqCst);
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
                .with_target("dsh_mimic::reply", tracing::Level::WARN),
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
