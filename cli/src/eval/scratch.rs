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

#[cfg(test)]
mod tests {
    use std::{pin::pin, sync::mpsc};

    use futures_util::FutureExt;

    use super::*;

    /// It can't end while the only other thread is busy, if that is where it works.
    async fn elsewhere<T>(work: impl Future<Output = Result<T>>) -> T {
        let (release, released) = mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        let mut work = pin!(work);
        assert!(work.as_mut().now_or_never().is_none());
        drop(release);
        work.await.unwrap()
    }

    #[test]
    fn copying_and_removing_hold_up_no_other_trial() {
        let original = tempfile::tempdir().unwrap();
        std::fs::write(original.path().join("file"), "").unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(1)
            .build();
        runtime.unwrap().block_on(async {
            let copy = elsewhere(ScratchCopy::of(original.path(), "app")).await;
            let file = copy.path.join("file");
            assert!(file.exists());
            elsewhere(copy.remove()).await;
            assert!(!file.exists());
        });
    }
}
