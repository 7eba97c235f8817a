//! File operations below a folder's handle. Each happens whole or not at all.

use std::{
    ffi::{OsStr, OsString},
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use cap_tempfile::TempFile;

use super::{EntryKind, permit::Permit};

pub(super) fn read(root: &Dir, path: &Path, limit: u64) -> io::Result<(Vec<u8>, Metadata)> {
    // Checked before opening, which can itself act on a device, and after, in case of a swap.
    check_regular(&root.metadata(path)?, limit)?;
    let file = root.open_with(path, without_blocking().read(true))?;
    let metadata = file.metadata()?;
    check_regular(&metadata, limit)?;
    // The spare room lets a small edit grow the text in place.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 4096);
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok((bytes, metadata))
}

pub(super) fn list(root: &Dir, path: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
    let entries = root.read_dir(path)?.map(|entry| {
        let entry = entry?;
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_dir() => EntryKind::Folder,
            Ok(kind) if kind.is_file() => EntryKind::File,
            _ => EntryKind::Other,
        };
        Ok((entry.file_name(), kind))
    });
    entries.collect()
}

pub(super) fn create(root: &Dir, path: &Path, bytes: &[u8], permit: &Permit) -> io::Result<()> {
    if root.symlink_metadata(path).is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let (folder, name) = split(path)?;
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !root.exists(folder);
    let missing: Vec<_> = folder.ancestors().take_while(is_missing).collect();
    let made = permit.commit(|| Ok(root.create_dir_all(folder)))?;
    let outcome = made.and_then(|()| {
        let folder = root.open_dir(folder)?;
        // It vanishes unless it is put in place.
        let mut staged = TempFile::new(&folder)?;
        staged.write_all(bytes)?;
        staged.as_file().sync_all()?;
        permit.commit(|| {
            // Claims the name, so that a file which appeared meanwhile is never overwritten.
            folder.open_with(name, OpenOptions::new().write(true).create_new(true))?;
            staged
                .replace(name)
                .inspect_err(|_| drop(folder.remove_file(name)))
        })
    });
    if outcome.is_err() {
        for folder in missing {
            // It fails only where someone else has put something there.
            drop(root.remove_dir(folder));
        }
    }
    outcome
}

pub(super) fn split(path: &Path) -> io::Result<(&Path, &OsStr)> {
    path.parent()
        .zip(path.file_name())
        .ok_or_else(|| ErrorKind::IsADirectory.into())
}

pub(super) fn without_blocking() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    options
}

fn check_regular(metadata: &Metadata, limit: u64) -> io::Result<()> {
    if metadata.is_dir() {
        Err(ErrorKind::IsADirectory.into())
    } else if !metadata.is_file() {
        Err(io::Error::other(format!(
            "it is {}, not a regular file",
            special_kind(metadata)
        )))
    } else if metadata.len() > limit {
        Err(ErrorKind::FileTooLarge.into())
    } else {
        Ok(())
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn special_kind(metadata: &Metadata) -> &'static str {
    #[cfg(unix)]
    match metadata.file_type() {
        kind if cap_std::fs::FileTypeExt::is_fifo(&kind) => return "a FIFO",
        kind if cap_std::fs::FileTypeExt::is_socket(&kind) => return "a socket",
        _ => {}
    }
    "a device"
}
