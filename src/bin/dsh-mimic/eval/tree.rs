//! A folder with all that is in it.

use std::{
    fs::{self, File, Permissions},
    io::ErrorKind,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cap_std::{ambient_authority, fs::Dir};
use walkdir::WalkDir;

use super::digest;

pub(super) fn hash_tree(root: &Path) -> Result<String> {
    let mut hashes = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        let path = entry.path();
        let content = if entry.file_type().is_file() {
            fs::read(path).with_context(|| path.display().to_string())?
        } else if entry.file_type().is_symlink() {
            fs::read_link(path)?.into_os_string().into_encoded_bytes()
        } else {
            ensure!(
                entry.file_type().is_dir(),
                "{} is no file, folder or link",
                path.display()
            );
            Vec::new()
        };
        hashes.push(digest::of([
            path.strip_prefix(root)?.as_os_str().as_encoded_bytes(),
            &content,
        ]));
    }
    Ok(digest::of(hashes))
}

/// Refuses a folder whose copy would lead back to the original, or to anything else of the user's.
pub(super) fn check_self_contained(root: &Path) -> Result<()> {
    let folder = Dir::open_ambient_dir(root, ambient_authority())?;
    // cap-std refuses a way out with an error of its own, which has no code of the system's.
    let leads_out = |path: &Path| {
        let found = folder.metadata(path);
        found.is_err_and(|it| {
            it.kind() == ErrorKind::PermissionDenied && it.raw_os_error().is_none()
        })
    };
    for entry in WalkDir::new(root).min_depth(1) {
        let entry = entry?;
        let (path, kind) = (entry.path().strip_prefix(root)?, entry.file_type());
        let shown = path.display();
        if kind.is_symlink() {
            ensure!(
                !leads_out(path),
                "the link {shown} is absolute or leads outside, so trials would share what it names; copy that in"
            );
        } else if !kind.is_file() && !kind.is_dir() {
            bail!("{shown} is no file, folder or link");
        } else if kind.is_file() && git_pointer(root, path).is_some_and(|it| leads_out(&it)) {
            bail!(
                "{shown} points to a git repository outside, as a worktree's does, which trials would change; use a clone"
            );
        }
    }
    Ok(())
}

/// The folder that one of git's files names as a repository, or as its working tree.
fn git_pointer(root: &Path, file: &Path) -> Option<PathBuf> {
    let is_in_git = file.iter().any(|part| part == ".git");
    let key = match file.file_name()?.to_str()? {
        ".git" => "gitdir:",
        "config" if is_in_git => "worktree =",
        "commondir" if is_in_git => "",
        _ => return None,
    };
    let text = fs::read(root.join(file)).ok()?;
    let text = String::from_utf8_lossy(&text);
    let target = text
        .lines()
        .find_map(|line| line.trim().strip_prefix(key))?;
    Some(file.parent()?.join(target.trim().trim_matches('"')))
}

/// Copies a folder to a new one. Links stay links. Files keep their times and modes, but can be written.
pub(super) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, &copy)?;
        } else if entry.file_type().is_file() {
            let original = entry.metadata()?;
            fs::copy(entry.path(), &copy)?;
            let mode = original.permissions().mode() | 0o600;
            fs::set_permissions(&copy, Permissions::from_mode(mode))?;
            File::open(&copy)?.set_modified(original.modified()?)?;
        }
    }
    Ok(())
}

/// Lets everything in a folder be removed. Some package caches are made read-only.
pub(super) fn unlock_tree(root: &Path) {
    for entry in WalkDir::new(root).into_iter().flatten() {
        if entry.file_type().is_dir() {
            drop(fs::set_permissions(
                entry.path(),
                Permissions::from_mode(0o700),
            ));
        }
    }
}
