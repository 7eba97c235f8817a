//! A chat in a file.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    path::{self, Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use serde::Deserialize;

use super::{Chat, revision::Revision};
use crate::conversation::saved;

/// A save was refused, because the store holds changes that this copy of the chat lacks.
///
/// [`Chat::save`] gives it inside its `io::Error`. Return it from the hook of a store of your own too.
#[derive(Clone, Copy, Debug, Default, thiserror::Error)]
#[error("the chat has changed since this copy was opened: open it again, and go on from there")]
pub struct StaleChat;

impl Chat {
    /// The chat that was saved at `path`, or a new one if there is no such file.
    ///
    /// # Errors
    ///
    /// The file can't be read, or is no saved chat. The error names it.
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let opening = async {
            let chat = match tokio::fs::read_to_string(path).await {
                Ok(saved) => saved.parse().map_err(invalid)?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => Self::new(),
                Err(error) => return Err(error),
            };
            chat.files.lock().insert(path::absolute(path)?);
            Ok(chat)
        };
        opening.await.map_err(|error| naming(path, error))
    }

    /// Saves the chat as it is now. A crash leaves the old file or the new one, and never a part.
    /// On Unix only its owner can read the file.
    ///
    /// It never undoes what another copy has saved, in any process. To start over, save a
    /// [new](Self::new) chat, which replaces the file.
    ///
    /// The future does not borrow the chat, so it suits a task's hook for saving. Once it is dropped,
    /// it writes nothing.
    ///
    /// # Errors
    ///
    /// The file can't be written, or this copy is [stale](StaleChat). The error names the file.
    pub fn save<P: AsRef<Path>>(
        &self,
        path: P,
    ) -> impl Future<Output = io::Result<()>> + Send + use<P> {
        let (path, json) = (path.as_ref().to_owned(), serde_json::to_vec(self));
        let copy = SavingCopy {
            conversation: self.conversation().id().into(),
            revision: self.revision.clone(),
            is_parsed: self.is_parsed,
            files: self.files.clone(),
        };
        async move {
            let (named, future) = (path.clone(), Arc::new(()));
            let is_wanted = Arc::downgrade(&future);
            let write = move || copy.write(&path, &json?, &is_wanted);
            let written = tokio::task::spawn_blocking(write).await?;
            written.map_err(|error| naming(&named, error))
        }
    }
}

/// The files that a copy of a chat was opened from or saved to. Clones share them.
#[derive(Clone, Debug, Default)]
pub(super) struct KnownFiles(Arc<Mutex<HashSet<PathBuf>>>);

impl KnownFiles {
    fn lock(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a save needs to know of the copy that it writes.
struct SavingCopy {
    conversation: String,
    revision: Revision,
    is_parsed: bool,
    files: KnownFiles,
}

/// What it needs to know of the chat that is in the file.
#[derive(Deserialize)]
struct Stored {
    conversation: StoredConversation,
    #[serde(default)]
    revision: Revision,
}

#[derive(Deserialize)]
struct StoredConversation {
    id: Option<String>,
}

impl SavingCopy {
    fn write(&self, path: &Path, json: &[u8], is_wanted: &Weak<()>) -> io::Result<()> {
        let path = path::absolute(path)?;
        // A rename would replace a symlink, and leave the chat that it names as it was.
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        let folder = target.parent().unwrap_or(&target);
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(json)?;
        staged.as_file().sync_all()?;

        let _lock = SaveLock::take(&target)?;
        match fs::read(&target) {
            Ok(stored) => self.check(&stored, self.files.lock().contains(&path))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        if is_wanted.strong_count() > 0 {
            staged.persist(&target)?;
            self.files.lock().insert(path);
            // So that a power cut can't bring a decided call back. Not every system syncs a folder.
            let _unsupported = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    fn check(&self, stored: &[u8], is_known_file: bool) -> io::Result<()> {
        let stored: Stored = match saved::parse(&String::from_utf8_lossy(stored)) {
            Ok(stored) => stored,
            Err(error) if is_known_file => return Err(invalid(error)),
            Err(_) => return Ok(()),
        };
        let id = stored.conversation.id;
        let is_same_chat = id.is_none_or(|id| id == self.conversation);
        let is_included = is_same_chat && self.revision.includes(&stored.revision);
        // Writing a different or newly made chat to a file for the first time is meant to replace it.
        let is_replacement = !is_same_chat || !self.is_parsed;
        let is_old_backup = self.revision.has_forgotten(&stored.revision);
        if is_included || (!is_known_file && (is_replacement || is_old_backup)) {
            return Ok(());
        }
        Err(io::Error::other(StaleChat))
    }
}

/// Keeps every other save of a file, in any process, from getting between a check and its rename.
struct SaveLock {
    path: PathBuf,
    file: File,
}

impl SaveLock {
    fn take(chat: &Path) -> io::Result<Self> {
        let mut path = chat.as_os_str().to_owned();
        path.push(".lock");
        let path = PathBuf::from(path);
        loop {
            let file = File::create(&path)?;
            file.lock()?;
            if is_still_at(&file, &path)? {
                return Ok(Self { path, file });
            }
        }
    }
}

impl Drop for SaveLock {
    fn drop(&mut self) {
        // Only on Unix can the next holder tell that the file that it waited for is gone.
        if cfg!(unix) {
            let _harmless_if_left = fs::remove_file(&self.path);
        }
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _closed_next = self.file.unlock();
    }
}

#[cfg(unix)]
fn is_still_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    match fs::metadata(path) {
        Ok(named) => Ok(named.ino() == file.metadata()?.ino()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

#[cfg(not(unix))]
fn is_still_at(_file: &File, _path: &Path) -> io::Result<bool> {
    Ok(true)
}

fn invalid(error: serde_json::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
struct FileError {
    path: PathBuf,
    cause: io::Error,
}

fn naming(path: &Path, cause: io::Error) -> io::Error {
    let path = path.to_owned();
    io::Error::new(cause.kind(), FileError { path, cause })
}

impl StaleChat {
    /// Whether `error` is this one, or was caused by it.
    pub fn is_cause_of(error: &(dyn std::error::Error + 'static)) -> bool {
        let cause: Option<&(dyn std::error::Error + 'static)> =
            if let Some(error) = error.downcast_ref::<io::Error>() {
                error.get_ref().map(|inner| inner as _)
            } else if let Some(error) = error.downcast_ref::<FileError>() {
                Some(&error.cause)
            } else {
                error.source()
            };
        error.is::<Self>() || cause.is_some_and(Self::is_cause_of)
    }
}
