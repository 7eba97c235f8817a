//! The allocator. glibc's keeps a burst's memory for good, and musl's maps each body afresh.

use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Steady traffic reuses freed memory within the second. mimalloc returns the rest only when it is
/// called, which in an idle proxy it never is.
pub(super) async fn keep_returning() {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        mimalloc::collect(true);
    }
}
