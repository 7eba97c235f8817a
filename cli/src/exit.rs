//! How the command ends.

use std::process::ExitStatus;

/// Unlike std's `ExitCode`, it holds the 32 bits that a Windows program can end with.
#[derive(Clone, Copy)]
pub(crate) struct Exit(pub(crate) i32);

impl Exit {
    pub(crate) const SUCCESS: Self = Self(0);
    pub(crate) const FAILURE: Self = Self(1);
    pub(crate) const INTERRUPTED: Self = Self(130);
}

/// As a shell reports it.
impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self(128 + signal);
        }
        status.code().map_or(Self::FAILURE, Self)
    }
}
