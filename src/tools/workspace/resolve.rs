//! Where a path really leads.

use std::{
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
};

use super::windows;

/// As many symlinks as Linux follows.
const MAX_LINKS: u32 = 40;

/// `path` relative to the canonical `root`, with every symlink followed. Its end need not exist.
pub(super) fn below(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    let outcome = follow(&mut resolved, path, &mut 0);
    confine(root, &resolved, outcome)
}

/// As [`below`], but a symlink at the very end is not followed.
pub(super) fn name_below(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else {
        return below(root, path);
    };
    let mut resolved = PathBuf::new();
    let outcome = follow(&mut resolved, folder, &mut 0);
    confine(root, &resolved.join(name), outcome)
}

fn confine(root: &Path, resolved: &Path, outcome: io::Result<()>) -> io::Result<PathBuf> {
    // Outside the root, even the kind of failure would tell what is there.
    let Some(below) = strip_root(root, resolved) else {
        let message = format!(
            "it is outside the workspace, {}",
            windows::plain(root).display()
        );
        return Err(io::Error::new(ErrorKind::PermissionDenied, message));
    };
    outcome.map(|()| below.to_owned())
}

/// A disk may take the root in another letter case, and only the disk can say whether it does.
fn strip_root<'p>(root: &Path, resolved: &'p Path) -> Option<&'p Path> {
    let depth = resolved
        .components()
        .count()
        .checked_sub(root.components().count())?;
    let start = resolved.ancestors().nth(depth)?;
    // `name_below` leaves a link at the end as it is, and a link to the root is not in it.
    let is_folder = || start.symlink_metadata().is_ok_and(|it| it.is_dir());
    let is_root =
        start == root || (is_folder() && same_file::is_same_file(start, root).unwrap_or(false));
    resolved.strip_prefix(start).ok().filter(|_| is_root)
}

fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            // A canonical root spells a Windows drive in its own way.
            Component::Prefix(_) => {
                *resolved = PathBuf::from_iter([component, Component::RootDir]).canonicalize()?
            }
            Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                match resolved.symlink_metadata() {
                    Ok(metadata) if metadata.is_symlink() => {
                        *links += 1;
                        if *links > MAX_LINKS {
                            return Err(io::Error::other("its symlinks form a loop"));
                        }
                        let target = resolved.read_link()?;
                        resolved.pop();
                        follow(resolved, &target, links)?;
                    }
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}
