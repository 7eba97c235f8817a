//! The file under a journal.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{entry::JournalEntry, record::JournalLine, written::WrittenTexts};

/// A longer run of zeros is more than `dsh-mimic stats` takes for one line.
const MAX_ZEROS: u64 = 64 << 20;

pub(super) struct JournalFile {
    path: PathBuf,
    file: File,
    /// As it was when the file was opened.
    metadata: Metadata,
    /// A file that is shorter than this has been truncated.
    length: u64,
    /// Whether the last line lacks its end, so that the next must not run on from it.
    is_torn: bool,
    /// Whether the path has been found to lead elsewhere, and can't be opened.
    is_stranded: bool,
    written: WrittenTexts,
}

impl JournalFile {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).append(true).create(true).open(path)?;
        let metadata = file.metadata()?;
        let mut last = [b'\n'];
        if metadata.is_file() && metadata.len() > 0 {
            if !starts_as_a_journal(&file)? {
                return Err(io::Error::new(
                    ErrorKind::InvalidData,
                    "it is not empty, and is no journal",
                ));
            }
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        #[cfg(unix)]
        if metadata.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(Self {
            // The process may change its working folder.
            path: std::path::absolute(path)?,
            file,
            length: metadata.len(),
            metadata,
            is_torn: last != [b'\n'],
            is_stranded: false,
            written: WrittenTexts::default(),
        })
    }

    pub(super) fn append(&mut self, entry: JournalEntry) -> io::Result<()> {
        self.follow_path()?;
        let line = entry.into_line(&mut self.written);
        let outcome = self.write(&line);
        self.is_torn = outcome.is_err();
        if self.is_torn {
            self.written = WrittenTexts::default();
        }
        outcome
    }

    /// One write a line, so that lines of several processes don't mix.
    fn write(&mut self, line: &JournalLine) -> io::Result<()> {
        let mut bytes = Vec::from_iter(self.is_torn.then_some(b'\n'));
        serde_json::to_writer(&mut bytes, line)?;
        bytes.push(b'\n');
        self.file.write_all(&bytes)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    /// Starts afresh if the file was renamed, removed or truncated. A pipe or a device stays.
    fn follow_path(&mut self) -> io::Result<()> {
        let is_intact = |now: Metadata| self.is_at_its_path(&now) && now.len() >= self.length;
        if !self.metadata.is_file() || fs::metadata(&self.path).is_ok_and(is_intact) {
            return Ok(());
        }
        match Self::open(&self.path) {
            Ok(opened) => *self = opened,
            Err(error) if is_removed(&self.file.metadata()?) => return Err(error),
            Err(error) => {
                if !self.is_stranded {
                    let path = self.path.display();
                    tracing::error!("the journal stays in its old file: {path}: {error}");
                }
                self.is_stranded = true;
            }
        }
        Ok(())
    }

    #[cfg(unix)]
    fn is_at_its_path(&self, there: &Metadata) -> bool {
        use std::os::unix::fs::MetadataExt;
        (there.dev(), there.ino()) == (self.metadata.dev(), self.metadata.ino())
    }

    /// Here only an open file says which one it is.
    #[cfg(not(unix))]
    fn is_at_its_path(&self, _: &Metadata) -> bool {
        use same_file::Handle;
        let ours = self.file.try_clone().and_then(Handle::from_file);
        ours.is_ok_and(|ours| Handle::from_path(&self.path).is_ok_and(|there| there == ours))
    }
}

/// A crash can leave zeros in place of the first line, or of its end.
fn starts_as_a_journal(file: &File) -> io::Result<bool> {
    let mut reader = BufReader::new(file.take(MAX_ZEROS));
    let mut start = Vec::new();
    while start.len() < 64 {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(reader.get_ref().limit() > 0 && could_start(&start));
        }
        // Of a run of zeros, one is kept.
        start.extend(chunk);
        start.dedup_by(|next, previous| *next == 0 && *previous == 0);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(could_start(&start[..64]))
}

fn could_start(start: &[u8]) -> bool {
    start
        .split(|&byte| matches!(byte, b'\n' | 0))
        .all(JournalLine::could_start)
}

#[cfg(unix)]
fn is_removed(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) == 0
}

/// There is no telling, and a line had better be counted as lost than vanish.
#[cfg(not(unix))]
fn is_removed(_: &Metadata) -> bool {
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_path_that_cannot_be_opened_again_is_logged_once() {
        let folder = tempfile::tempdir().unwrap();
        let [path, moved, log] = ["journal", "moved", "log"].map(|name| folder.path().join(name));
        let mut file = JournalFile::open(&path).unwrap();
        fs::rename(&path, moved).unwrap();
        fs::write(&path, "my notes").unwrap();
        let logger = tracing_subscriber::fmt().with_writer(Arc::new(File::create(&log).unwrap()));
        tracing::subscriber::with_default(logger.finish(), || {
            file.follow_path().unwrap();
            file.follow_path().unwrap();
        });
        let log = fs::read_to_string(log).unwrap();
        assert_eq!(log.matches("no journal").count(), 1);
    }
}
