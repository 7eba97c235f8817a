//! Reading a journal's lines, and opening a file that has some.

use dsh_mimic::trajectory::Record;

use super::*;

#[test]
fn the_words_and_lines_of_another_release_are_read() {
    let request =
        json!({"schema": 1, "type": "request", "id": "a", "reason": "new-reason", "new": 1});
    let line: JournalLine = serde_json::from_value(request).unwrap();
    let Record::Request(request) = line.record() else {
        panic!("no request");
    };
    assert_eq!(request.reason(), Some("new-reason"));
    let line: JournalLine = serde_json::from_str(r#"{"schema":1,"type":"new"}"#).unwrap();
    assert!(matches!(line.record(), Record::Unknown));
}

#[test]
fn a_stored_line_is_read_whole() {
    for text in include_str!("../../fixtures/schema-1/journal.jsonl").lines() {
        let line: JournalLine = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&line).unwrap(), text);
    }
}

#[test]
fn a_journal_goes_on_after_the_zeros_that_a_crash_leaves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    record_first(&Journal::open(file.path()).unwrap());
    let whole = fs::read(file.path()).unwrap();
    for kept in [whole.len(), whole.len() - 1, whole.len() - 9, 9, 0] {
        let crashed = [&whole[..kept], &[0; 4096]].concat();
        fs::write(file.path(), &crashed).unwrap();
        record_first(&Journal::open(file.path()).unwrap());
        let resumed = fs::read(file.path()).unwrap();
        let added = resumed.strip_prefix(&crashed[..]).unwrap();
        assert_eq!(are_whole(added.trim_ascii_start()), [true, true]);
    }
}

#[test]
fn other_files_with_zeros_are_no_journals() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let disk_image = [&[0; 4096][..], b"CD001"].concat();
    for bytes in [&disk_image[..], b"{\0}\0\n\0", b"notes\0\0"] {
        fs::write(file.path(), bytes).unwrap();
        assert!(Journal::open(file.path()).is_err());
    }
}
