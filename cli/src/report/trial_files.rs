//! A trial's log and diff, as the page shows them and links to them.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use reqwest::Url;

/// The page holds this much of each end of a file.
const END: u64 = 16 << 10;

/// Its text, without a terminal's colours.
pub(super) fn excerpt(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let left_out = file.metadata()?.len().saturating_sub(2 * END);
    file.by_ref().take(END).read_to_end(&mut bytes)?;
    if left_out > 0 {
        bytes.extend(format!("\n[{left_out} bytes are only in the file]\n").bytes());
        file.seek(SeekFrom::Start(END + left_out))?;
    }
    file.take(END).read_to_end(&mut bytes)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string())
}

/// From the page, so that the two can be moved together.
pub(super) fn address(file: &Path, page: &Path) -> Option<String> {
    let folder = std::path::absolute(page)
        .ok()?
        .parent()?
        .canonicalize()
        .ok()?;
    let file = Url::from_file_path(file.canonicalize().ok()?).ok()?;
    let relative = Url::from_directory_path(folder)
        .ok()?
        .make_relative(&file)?;
    // Without the dot, a colon in the first name would end a scheme.
    Some(format!("./{relative}"))
}
