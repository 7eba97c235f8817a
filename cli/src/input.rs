//! Files and stdin, however they were saved.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most that a request or a settings file may hold.
pub(crate) const MAX_INPUT: usize = 64 << 20;

/// The bytes without a BOM, and as UTF-8 where a BOM said UTF-16.
pub(crate) fn read(source: impl Read) -> Result<Vec<u8>> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source);
    let mut bytes = Vec::new();
    decoded.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_INPUT, "it is over the limit of 64 MiB");
    Ok(bytes)
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    File::open(path)
        .map_err(Into::into)
        .and_then(read)
        .with_context(|| path.display().to_string())
}
