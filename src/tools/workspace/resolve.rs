//! Where a path really leads.

use std::{
    io::{self, ErrorKind},
    path::{Component, Path, PathBuf},
};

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
    let Ok(below) = resolved.strip_prefix(root) else {
        let message = format!("it is outside the workspace, {}", root.display());
        return Err(io::Error::new(ErrorKind::PermissionDenied, message));
    };
    outcome.map(|()| below.to_owned())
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
