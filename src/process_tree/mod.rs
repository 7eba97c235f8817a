//! Starts a local process, and kills everything that it started.
//!
//! `unix` and `windows` each implement `ProcessTree`. On Linux, `family` also finds descendants
//! that left the process group, by reading `procfs`. `watchdog` cleans up if this program is
//! killed.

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
