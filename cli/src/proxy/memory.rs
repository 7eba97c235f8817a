//! The allocator. glibc's keeps a burst's memory for good, and musl's maps each body afresh.

use std::time::Duration;

const SMALLEST_RETURN_KIB: std::ffi::c_long = 64;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Steady traffic reuses freed memory within the second. mimalloc returns the rest only when it is
/// called, which in an idle proxy it never is.
pub(super) async fn keep_returning() {
    // By default it returns only whole huge pages, and one small object pins 2 MiB.
    mimalloc::option_set(
        mimalloc::sys::mi_option_arena_purge_min_size,
        SMALLEST_RETURN_KIB,
    );
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        mimalloc::collect(true);
    }
}
