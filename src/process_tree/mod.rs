//! A local process, and the end of everything that it started.

#[cfg(target_os = "linux")]
pub(crate) mod family;
#[cfg(target_os = "linux")]
pub(crate) mod procfs;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
mod watchdog;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::ProcessTree;
#[cfg(windows)]
pub use windows::ProcessTree;
