//! A journal that writes on threads of its own.

use std::{process::Command, sync::Arc, time::Duration};

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn it_writes_the_same_lines_in_the_same_order() {
    let written = [Journal::open, Journal::open_queued].map(|open| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let journal = open(file.path().to_owned()).unwrap();
        record_first(&journal);
        // Too large for the queue to hold.
        send(&journal, vec![b' '; 17 << 20].into());
        record_first(&journal);
        assert!(journal.flush(PATIENCE));
        let mut lines = lines(file.path());
        for line in &mut lines {
            for varying in ["id", "request", "unixMs"] {
                line[varying].take();
            }
        }
        lines
    });
    assert_eq!((written[1].len(), &written[0]), (5, &written[1]));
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
    let journal = Journal::open_queued(&path).unwrap();
    record_first(&journal);
    assert!(is_open());
    drop(journal);
    assert_eq!((lines(&path).len(), is_open()), (2, false));
}

#[test]
fn lines_that_cannot_be_written_are_counted() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let journals = [Journal::open(&path), Journal::open_queued(&path)];
    folder.close().unwrap();
    for journal in journals.map(Result::unwrap) {
        record_first(&journal);
        assert!(journal.flush(PATIENCE));
        assert_eq!(journal.lost_lines(), 2);
    }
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
    let journal = Journal::open_queued(&path).unwrap();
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
