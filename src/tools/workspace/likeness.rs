//! Makes a new file like an old one in all but its text, so that it can take the old one's place.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    os::unix::fs::fchown,
};

use cap_std::fs::{File, MetadataExt};
use rustix::{
    fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr, ioctl_getflags},
    io::Errno,
};

/// Linux's limit on a list of attributes, and on one value.
const MAX_ATTRIBUTE: usize = 64 << 10;

/// Copies the owner, the mode and the extended attributes, which hold the ACL. Fails if any is not kept.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
    let (wanted, present) = (attributes(old)?, attributes(new)?);
    // Such as an ACL that the folder hands down.
    for name in present.keys().filter(|name| !wanted.contains_key(*name)) {
        fremovexattr(new, &name[..])?;
    }
    for (name, value) in &wanted {
        if present.get(name) != Some(value) {
            fsetxattr(new, &name[..], value, XattrFlags::empty())?;
        }
    }
    new.set_permissions(metadata.permissions())?;

    // The kernel drops a setgid bit without an error, and `chattr`'s flags are not copied.
    let has_same_flags = ioctl_getflags(old).ok() == ioctl_getflags(new).ok();
    if has_same_flags && new.metadata()?.mode() == metadata.mode() {
        Ok(())
    } else {
        Err(ErrorKind::Unsupported.into())
    }
}

fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let (mut names, mut value) = (vec![0; MAX_ATTRIBUTE], vec![0; MAX_ATTRIBUTE]);
    let length = match flistxattr(file, &mut names[..]) {
        Err(Errno::NOTSUP) => 0,
        listed => listed?,
    };
    let names = names[..length].split(|&byte| byte == 0);
    let names = names.filter(|name| !name.is_empty());
    let attributes = names.map(|name| {
        let length = fgetxattr(file, name, &mut value[..])?;
        Ok((name.to_vec(), value[..length].to_vec()))
    });
    attributes.collect()
}
