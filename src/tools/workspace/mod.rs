//! The interface through which tools reach files and processes.
//!
//! `local` implements it for this machine. For files, it uses `resolve` to check paths, `files`,
//! `update` and `likeness` to write safely, and `permit` to stop a cancelled write. For programs,
//! it uses `processes` and `jobs`. `windows` handles Git Bash and Windows paths.

mod files;
#[cfg(target_os = "linux")]
mod jobs;
#[cfg(target_os = "linux")]
mod likeness;
mod local;
mod permit;
mod processes;
mod resolve;
mod update;
mod windows;

use std::{ffi::OsString, fmt, io, path::Path, pin::Pin};

use futures_util::future::BoxFuture;
pub use local::LocalWorkspace;
use tokio::io::{AsyncRead, AsyncWrite};
#[cfg(feature = "editor")]
pub(super) use {permit::Permit, update::HalfWritten};

/// The files and processes that the editor and the shell reach. They reach no others, so another
/// implementation moves both into a container or onto another host.
///
/// Paths are absolute and come from the model, so confining them is the workspace's job. An error's
/// message is shown to the model. These kinds also get advice: `NotFound`, `AlreadyExists`,
/// `IsADirectory`, `NotADirectory`, `FileTooLarge` and `PermissionDenied`.
pub trait Workspace: Send + Sync + 'static {
    /// Where the shell starts.
    fn root(&self) -> &Path;

    /// A regular file's bytes.
    ///
    /// A folder fails with `IsADirectory`, and a file over `limit` bytes with `FileTooLarge`.
    /// Anything else, such as a FIFO, must fail without blocking.
    fn read(&self, path: &Path, limit: u64) -> impl Future<Output = io::Result<Vec<u8>>> + Send;

    /// A folder's entries in any order. Symlinks among them are not followed.
    fn list(
        &self,
        path: &Path,
    ) -> impl Future<Output = io::Result<Vec<(OsString, EntryKind)>>> + Send;

    /// Writes a new file and any folders that it needs, or fails and leaves nothing behind.
    ///
    /// A name that exists fails with `AlreadyExists`, even that of a dangling symlink.
    fn create(&self, path: &Path, bytes: Vec<u8>) -> impl Future<Output = io::Result<()>> + Send;

    /// Reads a file as [`read`](Self::read) does, and replaces its text with what `change` returns, wholly
    /// or not at all. An error from `change` is passed on as it is. Updates of one file must not overlap.
    ///
    /// Once this future or that of [`create`](Self::create) is dropped, no change may land.
    fn update(
        &self,
        path: &Path,
        limit: u64,
        change: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>> + Send + 'static,
    ) -> impl Future<Output = io::Result<()>> + Send;

    /// Whether [`spawn`](Self::spawn) would find `program`. By default it is taken to be there.
    fn has_program(&self, program: &str) -> bool {
        let _ = program;
        true
    }

    /// Starts `program`, found on `PATH`, in the root and without the `hidden` variables. It fails
    /// with `NotFound` where there is no such program.
    ///
    /// `hidden` names the providers' keys, and each variable of this process that the shell may not get.
    fn spawn(
        &self,
        program: &str,
        arguments: &[&str],
        hidden: &[String],
    ) -> impl Future<Output = io::Result<Process>> + Send;
}

/// What a folder's entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symlink, a device or anything else.
    Other,
}

/// A running program, as a [`Workspace`] hands it to the shell.
#[cfg_attr(not(feature = "shell"), expect(dead_code))]
pub struct Process {
    pub(super) stdin: Pin<Box<dyn AsyncWrite + Send>>,
    pub(super) stdout: Pin<Box<dyn AsyncRead + Send>>,
    pub(super) exit: BoxFuture<'static, Option<i32>>,
    pub(super) jobs: Option<Box<dyn Jobs>>,
}

/// Tells the processes of a shell's latest call from those of its earlier ones.
#[cfg_attr(not(feature = "shell"), expect(dead_code))]
pub(super) trait Jobs: Send {
    /// What the shell starts from now on belongs to a new call.
    fn begin_call(&mut self);

    /// Ends the shell and what its latest call started. True if earlier jobs run on.
    fn end_call(&self) -> BoxFuture<'static, bool>;

    fn are_running(&self) -> BoxFuture<'static, bool>;
}

impl Process {
    /// `exit` resolves when the program ends, to its exit code if it has one.
    ///
    /// Dropping `exit`, polled or not, must end the program and all that it started. So should the death
    /// of your own process.
    pub fn new(
        stdin: impl AsyncWrite + Send + 'static,
        stdout: impl AsyncRead + Send + 'static,
        exit: impl Future<Output = Option<i32>> + Send + 'static,
    ) -> Self {
        Self {
            stdin: Box::pin(stdin),
            stdout: Box::pin(stdout),
            exit: Box::pin(exit),
            jobs: None,
        }
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Process").finish_non_exhaustive()
    }
}
