//! What an operator does to the file of a journal that is open.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_file_that_is_moved_removed_or_emptied_starts_again_with_its_prompts() {
    let changes: [fn(&Path); 4] = [
        |path| fs::rename(path, path.with_extension("1")).unwrap(),
        |path| fs::remove_file(path).unwrap(),
        |path| fs::write(path, "").unwrap(),
        |path| {
            fs::rename(path, path.with_extension("1")).unwrap();
            fs::write(path, "").unwrap();
        },
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let journal = Journal::open(&path).unwrap();
    record_first(&journal);
    for change in changes {
        change(&path);
        record_first(&journal);
        record_first(&journal);
        let [first, _, second, _] = &lines(&path)[..] else {
            panic!("not four lines")
        };
        assert_eq!(first["added"][0]["text"], PERSONA);
        assert_eq!(first["withheld"][0]["text"], "Never push.");
        assert_eq!(second["withheld"][0]["text"], Value::Null);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn the_moved_file_is_kept_while_no_new_one_can_be_opened() {
    let folder = tempfile::tempdir().unwrap();
    let [path, moved] = ["journal", "moved"].map(|name| folder.path().join(name));
    let journal = Journal::open(&path).unwrap();
    fs::rename(&path, &moved).unwrap();
    fs::write(&path, "my notes").unwrap();
    record_first(&journal);
    assert_eq!(fs::read_to_string(&path).unwrap(), "my notes");

    fs::remove_file(&path).unwrap();
    record_first(&journal);
    assert_eq!([lines(&moved).len(), lines(&path).len()], [2, 2]);
}
