//! The file under a journal.

use std::{
    collections::HashSet,
    fs::{File, OpenOptions},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    path::Path,
};

use super::record::{Line, Record};

/// Past this many texts, each is written out once more, which bounds the memory.
const MAX_REMEMBERED: usize = 16_384;

pub(super) struct JournalFile {
    file: File,
    /// Whether the last line lacks its end, so that the next must not run on from it.
    is_torn: bool,
    /// The hashes of the texts that this process has written out.
    written: HashSet<String>,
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
            let mut start = Vec::new();
            (&mut file).take(64).read_to_end(&mut start)?;
            if !start.split(|&byte| byte == b'\n').all(Line::could_start) {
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
            file,
            is_torn: last != [b'\n'],
            written: HashSet::new(),
        })
    }

    /// Says whether a text must be written out, and counts it as written.
    pub(super) fn is_new(&mut self, hash: &str) -> bool {
        if self.written.len() >= MAX_REMEMBERED {
            self.written.clear();
        }
        self.written.insert(hash.to_owned())
    }

    /// One write a line, so that lines of several processes don't mix.
    pub(super) fn append(&mut self, record: Record) {
        let mut line = if self.is_torn {
            vec![b'\n']
        } else {
            Vec::new()
        };
        let outcome = serde_json::to_writer(&mut line, &Line::new(record))
            .map_err(io::Error::from)
            .and_then(|()| {
                line.push(b'\n');
                self.file.write_all(&line)
            });
        self.is_torn = outcome.is_err();
        if let Err(error) = outcome {
            self.written.clear();
            tracing::error!("a line of the journal was lost: {error}");
        }
    }
}
