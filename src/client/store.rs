//! A chat in a file.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use super::Chat;

impl Chat {
    /// The chat that was saved at `path`, or a new one if there is no such file.
    ///
    /// # Errors
    ///
    /// The file can't be read, or is no saved chat. The error names it.
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let opened = match tokio::fs::read_to_string(path).await {
            Ok(saved) => saved
                .parse()
                .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::new()),
            Err(error) => Err(error),
        };
        opened.map_err(|error| naming(path, &error))
    }

    /// Saves the chat as it is now. A crash leaves the old file or the new one, and never a part.
    /// On Unix only its owner can read the file.
    ///
    /// The future does not borrow the chat, so it suits a task's hook for saving. Once it is dropped,
    /// it writes nothing, and so can't undo a later save.
    ///
    /// # Errors
    ///
    /// The file can't be written. The error names it.
    ///
    /// The save that ends a call's wait for approval also fails if the file shows that another process
    /// has ended it. That save locks a file beside the chat, whose name ends in `.lock`.
    pub fn save<P: AsRef<Path>>(
        &self,
        path: P,
    ) -> impl Future<Output = io::Result<()>> + Send + use<P> {
        let (path, saved) = (path.as_ref().to_owned(), serde_json::to_vec(self));
        let decided = self.decided_call.clone();
        let conversation = self.conversation().id().to_owned();
        async move {
            let (named, future) = (path.clone(), Arc::new(()));
            let is_wanted = Arc::downgrade(&future);
            let write = move || {
                // A rename would replace a symlink, and leave the chat that it names as it was.
                let path = path.canonicalize().or_else(|_| path::absolute(&path))?;
                let _lock = decided
                    .map(|call| claim(&path, &conversation, &call))
                    .transpose()?;
                replace(&path, &saved?, &is_wanted)
            };
            let written = tokio::task::spawn_blocking(write).await?;
            written.map_err(|error| naming(&named, &error))
        }
    }
}

/// The right to decide a waiting call, for as long as the file that it gives is open.
fn claim(path: &Path, conversation: &str, call: &str) -> io::Result<File> {
    let mut name = path.as_os_str().to_owned();
    name.push(".lock");
    let lock = File::create(name)?;
    lock.lock()?;
    let stored = fs::read_to_string(path)
        .ok()
        .and_then(|saved| saved.parse().ok());
    let is_decided = |stored: Chat| {
        stored.conversation().id() == conversation
            && stored
                .waiting_call()
                .is_none_or(|waiting| waiting.id() != call)
    };
    if stored.is_some_and(is_decided) {
        return Err(io::Error::other(format!(
            "the call {call} was already decided"
        )));
    }
    Ok(lock)
}

fn replace(path: &Path, bytes: &[u8], is_wanted: &Weak<()>) -> io::Result<()> {
    /// With it, no later save gets between the check and the rename.
    static RENAMING: Mutex<()> = Mutex::new(());
    let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    let _turn = RENAMING.lock().unwrap_or_else(PoisonError::into_inner);
    if is_wanted.strong_count() > 0 {
        staged.persist(path)?;
    }
    Ok(())
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
