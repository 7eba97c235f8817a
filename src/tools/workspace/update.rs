//! Changes a file's text and nothing else: by a rename where that keeps the rest, or else in place.

use std::{
    env,
    ffi::OsStr,
    io::{self, ErrorKind, Seek, Write},
    path::Path,
    sync::{Mutex, PoisonError},
};

use cap_std::{
    ambient_authority,
    fs::{Dir, File, Metadata, OpenOptions},
};

use super::{files, permit::Permit};
use crate::tools::head;

/// A failure that may have left the file half written.
#[derive(Debug, thiserror::Error)]
#[error("The write failed midway: {cause}. Tell the user that the old text is in {backup}.")]
pub(in crate::tools) struct HalfWritten {
    cause: io::Error,
    backup: String,
}

pub(super) fn update(
    root: &Dir,
    path: &Path,
    limit: u64,
    permit: &Permit,
    change: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    /// The workspace locks a file by its name, and a hard link has several.
    static LINKED: Mutex<()> = Mutex::new(());
    let is_linked = may_be_linked(&root.metadata(path)?);
    let _turn = is_linked.then(|| LINKED.lock().unwrap_or_else(PoisonError::into_inner));

    let (bytes, original) = files::read(root, path, limit)?;
    // A rename asks only the folder's permission, and root may write anything.
    let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    if original.permissions().readonly()
        || root
            .open_with(path, files::without_blocking().write(true))
            .is_err_and(is_denied)
    {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "the file is read-only",
        ));
    }
    let text = change(bytes)?;
    let (folder, name) = files::split(path)?;
    let edit = Edit {
        folder: root.open_dir(folder)?,
        name,
        original,
        text,
        permit,
    };
    // Elsewhere, an ACL can't be read without unsafe code, so a new file might lose it.
    #[cfg(target_os = "linux")]
    if !is_linked && edit.replace()? {
        return Ok(());
    }
    edit.write_in_place(limit)
}

struct Edit<'a> {
    folder: Dir,
    name: &'a OsStr,
    original: Metadata,
    text: Vec<u8>,
    permit: &'a Permit,
}

impl Edit<'_> {
    /// False, with nothing changed, if no new file can take the old one's place.
    #[cfg(target_os = "linux")]
    fn replace(&self) -> io::Result<bool> {
        let old = (self.folder).open_with(self.name, files::without_blocking().read(true))?;
        let Ok(mut staged) = cap_tempfile::TempFile::new(&self.folder) else {
            return Ok(false);
        };
        // Before the write so that no secret shows, and again since a write clears setuid.
        if super::likeness::copy(&old, staged.as_file()).is_err() {
            return Ok(false);
        }
        staged.write_all(&self.text)?;
        if super::likeness::copy(&old, staged.as_file()).is_err() {
            return Ok(false);
        }
        staged.as_file().sync_all()?;
        // A file that is itself a mount point can't be renamed over.
        self.commit(|| Ok(staged.replace(self.name).is_ok()))
    }

    fn write_in_place(&self, limit: u64) -> io::Result<()> {
        let (old_text, _) = files::read(&self.folder, self.name.as_ref(), limit)?;
        let mut file = (self.folder).open_with(self.name, files::without_blocking().write(true))?;
        let mut backup = Backup::write(&self.folder, self.name, &old_text)?;
        let mut is_intact = true;
        let written = self.commit(|| {
            let written = overwrite(&mut file, &self.text);
            is_intact = written.is_ok() || overwrite(&mut file, &old_text).is_ok();
            // A write clears setuid and setgid, and only the owner may set them again.
            if file
                .metadata()
                .is_ok_and(|now| now.permissions() != self.original.permissions())
            {
                drop(file.set_permissions(self.original.permissions()));
            }
            written
        });
        // The backup stays until one text or the other is safely on disk.
        let cause = match (written, file.sync_all()) {
            (Ok(()), Ok(())) => return Ok(()),
            (Err(error), Ok(())) if is_intact => return Err(error),
            (Err(cause), _) | (_, Err(cause)) => cause,
        };
        let backup = backup.keep();
        Err(io::Error::other(HalfWritten { cause, backup }))
    }

    /// Runs `change`, unless the call was cancelled or someone else has written the file since its read.
    fn commit<T>(&self, change: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        self.permit.commit(|| {
            let (then, now) = (&self.original, self.folder.metadata(self.name)?);
            if (now.len(), now.modified().ok()) != (then.len(), then.modified().ok()) {
                return Err(io::Error::other("another program wrote it during the edit"));
            }
            change()
        })
    }
}

/// Cuts the file last, so that the old text still has its room on a full disk.
fn overwrite(file: &mut File, text: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(text)?;
    file.set_len(text.len() as u64)
}

#[cfg(unix)]
fn may_be_linked(metadata: &Metadata) -> bool {
    cap_std::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn may_be_linked(_: &Metadata) -> bool {
    true
}

/// A private copy of the old text. Its drop removes it, so it outlives only a crash or a `keep`.
struct Backup {
    folder: Dir,
    name: String,
    /// Where it is, in words.
    place: String,
    is_kept: bool,
}

impl Backup {
    fn write(folder: &Dir, original: &OsStr, text: &[u8]) -> io::Result<Self> {
        let id = uuid::Uuid::new_v4().simple();
        let name = format!(".{}.{id}.backup", head(&original.to_string_lossy(), 40));
        // On Windows, only the user's temporary folder would keep it private.
        if cfg!(unix)
            && let Ok(backup) = Self::write_in(folder.try_clone()?, &name, "its folder", text)
        {
            return Ok(backup);
        }
        let temporary = env::temp_dir();
        let folder = Dir::open_ambient_dir(&temporary, ambient_authority())?;
        Self::write_in(folder, &name, &temporary.to_string_lossy(), text)
    }

    fn write_in(folder: Dir, name: &str, place: &str, text: &[u8]) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = folder.open_with(name, options.write(true).create_new(true))?;
        let backup = Self {
            folder,
            name: name.into(),
            place: place.into(),
            is_kept: false,
        };
        file.write_all(text)?;
        file.sync_all()?;
        // Its name must survive a power cut too. Not every system can sync a folder.
        drop(backup.folder.open(".").and_then(|folder| folder.sync_all()));
        Ok(backup)
    }

    /// Says where it is.
    fn keep(&mut self) -> String {
        self.is_kept = true;
        format!("{}, in {}", self.name, self.place)
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        if !self.is_kept {
            drop(self.folder.remove_file(&self.name));
        }
    }
}
