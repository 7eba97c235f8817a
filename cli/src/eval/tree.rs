//! A folder with all that is in it.

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, ErrorKind},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use cap_std::{ambient_authority, fs::Dir};
use walkdir::WalkDir;

use crate::results::digest;

#[derive(Default)]
pub(super) struct Hashes {
    /// Of names and bytes. Stored folders may hold no other, so it must stay as it is.
    pub(super) bytes: String,
    /// Of what a trial depends on. That takes in modes and the files that links name, and leaves
    /// out what git rewrites when an editor merely looks at a repository.
    pub(super) content: String,
}

pub(super) fn hash_tree(root: &Path) -> Result<Hashes> {
    let (mut of_bytes, mut of_content) = (Vec::new(), Vec::new());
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
        let name = path.strip_prefix(root)?;
        let hash = digest::of([name.as_os_str().as_encoded_bytes(), &content]);
        of_bytes.push(hash.clone());
        if is_gits(name, "index") || is_gits(name, "FETCH_HEAD") {
            continue;
        }
        of_content.push(hash);
        if let Some(file) = fs::metadata(path).ok().filter(Metadata::is_file) {
            of_content.push((file.permissions().mode() & 0o100).to_string());
            if entry.path_is_symlink() {
                of_content.push(digest::of(fs::read(path)));
            }
        }
    }
    Ok(Hashes {
        bytes: digest::of(of_bytes),
        content: digest::of(of_content),
    })
}

/// Whether it is git's own file of this name.
fn is_gits(file: &Path, name: &str) -> bool {
    file.ends_with(name) && file.iter().any(|part| part == ".git")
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
                "{shown} points to a git repository outside, as a worktree's does, which trials would change; use `git clone`"
            );
        }
    }
    Ok(())
}

/// The folder that one of git's files names as a repository, or as its working tree.
fn git_pointer(root: &Path, file: &Path) -> Option<PathBuf> {
    let keys = [
        (".git", "gitdir:"),
        ("config", "worktree ="),
        ("commondir", ""),
    ];
    let (_, key) = keys.into_iter().find(|(name, _)| is_gits(file, name))?;
    let text = fs::read(root.join(file)).ok()?;
    let text = String::from_utf8_lossy(&text);
    let target = text
        .lines()
        .find_map(|line| line.trim().strip_prefix(key))?;
    Some(file.parent()?.join(target.trim().trim_matches('"')))
}

/// Copies a folder to a new one. Files keep their times and modes, but can be written.
pub(super) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    let from = &from.canonicalize()?;
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let path = entry.path().strip_prefix(from)?;
        let (copy, kind) = (to.join(path), entry.file_type());
        if kind.is_dir() {
            fs::create_dir_all(&copy)?;
        } else if kind.is_symlink() {
            copy_link(from, entry.path(), &copy)?;
        } else if kind.is_file() {
            copy_file(entry.path(), &copy)?;
            if is_gits(path, "config") {
                forbid_pushes(&copy)?;
            }
        }
    }
    Ok(())
}

/// From the copy, a relative link out of `root` would lead nowhere.
fn copy_link(root: &Path, link: &Path, copy: &Path) -> io::Result<()> {
    let target = fs::read_link(link)?;
    let outside = link
        .canonicalize()
        .ok()
        .filter(|it| target.is_relative() && !it.starts_with(root));
    match outside {
        Some(file) if file.is_file() => copy_file(&file, copy),
        other => symlink(other.unwrap_or(target), copy),
    }
}

fn copy_file(file: &Path, copy: &Path) -> io::Result<()> {
    let original = fs::metadata(file)?;
    fs::copy(file, copy)?;
    fs::set_permissions(
        copy,
        Permissions::from_mode(original.permissions().mode() | 0o600),
    )?;
    File::open(copy)?.set_modified(original.modified()?)
}

/// A push from a clone would change the repository that it came from, where later trials would
/// find it. A remote within the folder stays as it is.
fn forbid_pushes(config: &Path) -> io::Result<()> {
    let mut changed = Vec::new();
    for line in fs::read(config)?.split_inclusive(|&byte| byte == b'\n') {
        let text = String::from_utf8_lossy(line);
        let (key, url) = text.split_once('=').unwrap_or_default();
        let url = url.trim().trim_matches('"');
        let is_outside = url.starts_with(['/', '~']) || url.starts_with("..") || url.contains(':');
        if is_outside && matches!(key.trim(), "url" | "pushurl") {
            changed.extend(b"\tpushurl = /dev/null/no-push-from-a-trial\n");
        }
        if !(is_outside && key.trim() == "pushurl") {
            changed.extend(line);
        }
    }
    fs::write(config, changed)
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
