//! An edit changes only the text.

use std::os::unix::fs::{MetadataExt, chown};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::*;

const ACL: &str = "system.posix_acl_access";

/// In the kernel's form: the owner and user 1234 may read and write, and the group may not.
fn acl() -> Vec<u8> {
    let any = u32::MAX;
    let entries = [
        (1, 6, any),
        (2, 6, 1234),
        (4, 0, any),
        (16, 6, any),
        (32, 0, any),
    ];
    let entry = |(tag, allowed, id): (u16, u16, u32)| {
        [
            &tag.to_le_bytes()[..],
            &allowed.to_le_bytes(),
            &id.to_le_bytes(),
        ]
        .concat()
    };
    [2u32.to_le_bytes().to_vec(), entries.map(entry).concat()].concat()
}

/// False where the disk has no such attributes.
fn set(path: &Path, name: &str, value: &[u8]) -> bool {
    match setxattr(path, name, value, XattrFlags::empty()) {
        Err(rustix::io::Errno::NOTSUP) => false,
        outcome => outcome.map(|()| true).unwrap(),
    }
}

fn all_but_text(path: &Path) -> impl PartialEq + std::fmt::Debug + use<> {
    let attributes = [ACL, "user.origin"].map(|name| {
        let mut value = [0; 256];
        let length = getxattr(path, name, &mut value).ok()?;
        Some(value[..length].to_vec())
    });
    let file = fs::metadata(path).unwrap();
    (
        file.mode(),
        file.uid(),
        file.gid(),
        file.nlink(),
        attributes,
    )
}

/// Edits a file that `prepare` has had. True if a new file took its place.
async fn is_replaced_after(prepare: impl FnOnce(&Path)) -> bool {
    let (_outer, root, workspace) = scratch();
    let file = root.join("file");
    fs::write(&file, "a long text").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    prepare(&file);
    let (before, inode) = (all_but_text(&file), fs::metadata(&file).unwrap().ino());
    let names = Vec::from_iter(snapshot(&root).into_keys());

    let output = call(&workspace, replace(&file, "long ", "")).await;
    fs::set_permissions(&root, fs::Permissions::from_mode(0o700)).unwrap();
    assert!(!output.is_error(), "{output:?}");
    assert_eq!(all_but_text(&file), before);
    let edited = names
        .into_iter()
        .map(|name| (name, Node::File("a text".into())));
    assert_eq!(snapshot(&root), edited.collect());
    fs::metadata(&file).unwrap().ino() != inode
}

#[tokio::test]
async fn an_acl_and_attributes_move_to_the_new_file() {
    let prepare = |file: &Path| {
        set(file, ACL, &acl());
        set(file, "user.origin", b"mail");
    };
    assert!(is_replaced_after(prepare).await);
}

#[tokio::test]
async fn the_folders_default_acl_is_not_gained() {
    let prepare = |file: &Path| {
        set(file.parent().unwrap(), "system.posix_acl_default", &acl());
    };
    assert!(is_replaced_after(prepare).await);
}

#[tokio::test]
async fn a_hard_link_stays_one_file() {
    let link = |file: &Path| fs::hard_link(file, file.with_file_name("link")).unwrap();
    assert!(!is_replaced_after(link).await);
}

#[tokio::test]
async fn an_owner_that_cannot_be_given_and_a_closed_folder_are_written_in_place() {
    use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

    // Only root can set this up. The editor's threads inherit what this one gives up.
    let is_root = rustix::process::geteuid().is_root();
    let prepare = |file: &Path| {
        if is_root {
            chown(file, Some(1234), Some(1234)).unwrap();
            let mut sets = capabilities(None).unwrap();
            sets.effective.remove(CapabilitySet::CHOWN);
            set_capabilities(None, sets).unwrap();
        } else {
            let closed = fs::Permissions::from_mode(0o500);
            fs::set_permissions(file.parent().unwrap(), closed).unwrap();
        }
    };
    assert!(!is_replaced_after(prepare).await);
}

#[tokio::test]
async fn a_write_in_place_that_fails_leaves_the_old_text() {
    if !is_child_after("trap '' XFSZ; ulimit -f 1") {
        return;
    }
    let (_outer, root, workspace) = scratch();
    fs::write(root.join("file"), "old text").unwrap();
    fs::hard_link(root.join("file"), root.join("link")).unwrap();
    let before = snapshot(&root);
    let too_long = replace(root.join("file"), "old", &"new".repeat(1000));
    assert!(call(&workspace, too_long).await.is_error());
    assert_eq!(snapshot(&root), before);
}
