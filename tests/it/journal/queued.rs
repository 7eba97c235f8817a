//! The queue between a request and the journal's file.

use std::{process::Command, sync::Arc};

use super::*;

#[test]
fn a_body_too_large_to_queue_keeps_its_place_and_its_hash() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let journal = Journal::open(file.path()).unwrap();
    let large = bytes::Bytes::from(vec![b' '; 17 << 20]);
    for body in ["a".into(), large, "bc".into()] {
        send(&journal, body);
    }
    assert!(journal.flush(PATIENCE));
    let lines = lines(file.path());
    let sizes: Vec<_> = lines.iter().map(|line| &line["bytes"]).collect();
    assert_eq!(sizes, [1, 17 << 20, 2]);
    assert_eq!(
        lines[1]["sha256"],
        "39f688c967f779616e1fef19befafc723d0f26c95db0f94da43c0c5f72f2a7a0"
    );
}

fn send(journal: &Journal, body: bytes::Bytes) {
    let service = ServiceBuilder::new()
        .layer(journal)
        .service_fn(|_| std::future::ready(io::Result::Ok(ok(""))));
    let sent = service.oneshot(http::Request::new(body)).now_or_never();
    assert!(sent.unwrap().is_ok());
}

#[test]
fn a_drop_writes_the_rest_and_closes_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("journal");
    let is_open = || {
        let mut files = fs::read_dir("/proc/self/fd").unwrap().flatten();
        files.any(|file| fs::read_link(file.path()).is_ok_and(|target| target == path))
    };
    let journal = Journal::open(&path).unwrap();
    send(&journal, "a".into());
    send(&journal, "b".into());
    assert!(is_open());
    drop(journal);
    assert_eq!((lines(&path).len(), is_open()), (2, false));
}

#[test]
fn lines_that_cannot_be_written_are_counted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let journal = Journal::open(&path).unwrap();
    folder.close().unwrap();
    record_first(&journal);
    assert_eq!(journal.lost_lines(), 2);
}

#[test]
fn a_stalled_file_holds_no_body_and_loses_only_what_is_counted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    let journal = Journal::open(&path).unwrap();
    for _ in 0..20_000 {
        send(&journal, bytes::Bytes::new());
    }
    let body = Arc::<[u8]>::from(*b"a body");
    send(&journal, bytes::Bytes::from_owner(body.clone()));
    let start = std::time::Instant::now();
    while Arc::strong_count(&body) > 1 {
        assert!(!journal.flush(Duration::from_millis(10)) && start.elapsed() < PATIENCE);
    }

    let pipe = fs::File::open(&path).unwrap();
    let reader = std::thread::spawn(|| io::read_to_string(pipe).unwrap());
    assert!(journal.flush(PATIENCE));
    let lost = journal.lost_lines() as usize;
    drop(journal);
    assert!(lost > 0);
    assert_eq!(reader.join().unwrap().lines().count() + lost, 20_001);
}
