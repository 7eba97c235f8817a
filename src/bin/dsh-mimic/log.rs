//! The library's errors, such as a journal that can't be written.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tracing_subscriber::{filter::Targets, fmt::MakeWriter, prelude::*};

/// A fault tends to repeat with every request, so the first lines tell it all.
const MAX_HELD_BYTES: usize = 2 << 10;

/// The process's one log. What it held is written to stderr when it is dropped.
pub(crate) struct Log(Arc<Held>);

impl Log {
    pub(crate) fn live() -> Self {
        install(io::stderr);
        Self(Arc::default())
    }

    pub(crate) fn held() -> Self {
        let held = Arc::<Held>::default();
        install(held.clone());
        Self(held)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        drop(io::stderr().write_all(&self.0.bytes()));
    }
}

/// Other crates' logs would repeat errors that the command reports itself.
fn install(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(writer)
        .finish()
        .with(Targets::new().with_target("dsh_mimic", tracing::Level::ERROR))
        .init();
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
