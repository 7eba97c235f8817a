//! Temporary copies. All trials share one task, so whatever may take long is done on other threads.

use std::{
    fs::Permissions,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::tree::{copy_tree, unlock_tree};

pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// A copy of a folder, far from the results and the task, so that no parent shows the agent its tests.
pub(super) struct ScratchCopy {
    parent: TempDir,
    pub(super) path: PathBuf,
}

impl ScratchCopy {
    pub(super) async fn of(original: &Path, name: &'static str) -> Result<Self> {
        let original = original.to_owned();
        off_thread(move || {
            let parent = tempfile::Builder::new()
                .prefix("trial-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir()?;
            let path = parent.path().canonicalize()?.join(name);
            copy_tree(&original, &path)
                .with_context(|| format!("can't copy {}", original.display()))?;
            Ok(Self { parent, path })
        })
        .await
    }

    /// Dropping it removes it too, but holds up every other trial meanwhile.
    pub(super) async fn remove(self) -> Result<()> {
        off_thread(move || {
            unlock_tree(self.parent.path());
            drop(self);
            Ok(())
        })
        .await
    }
}
