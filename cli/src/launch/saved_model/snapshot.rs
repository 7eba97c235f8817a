//! A settings file as it was before the first of the runs that are now going.
//!
//! A run that starts after `/model` in another must not take that choice for the user's own. So
//! runs share one copy, which lies beside the file while any of them holds a lock on it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::launch::user_file;

pub(super) struct Snapshot {
    pub(super) text: String,
    shared_copy: Option<(File, PathBuf)>,
}

impl Snapshot {
    pub(super) fn take(file: &Path) -> Result<Self> {
        let mut text = user_file::read(file)?;
        let mut path = file.as_os_str().to_owned();
        path.push(".before-dsh-mimic");
        // The folder may be missing or read-only, and then this run keeps its own copy.
        let copy = share(path.as_ref(), &mut text).ok();
        Ok(Self {
            text,
            shared_copy: copy.map(|copy| (copy, path.into())),
        })
    }
}

/// The first run writes `text` to the copy, and a later one reads it from there.
fn share(path: &Path, text: &mut String) -> io::Result<File> {
    let mut options = File::options();
    // Settings may hold keys.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut copy = options.read(true).write(true).create(true).open(path)?;
    if copy.try_lock().is_ok() {
        copy.set_len(0)?;
        copy.write_all(text.as_bytes())?;
        copy.unlock()?;
        copy.lock_shared()?;
    } else {
        copy.lock_shared()?;
        *text = io::read_to_string(&copy)?;
    }
    Ok(copy)
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some((copy, path)) = &self.shared_copy
            && copy.unlock().is_ok()
            && copy.try_lock().is_ok()
        {
            drop(fs::remove_file(path));
        }
    }
}
