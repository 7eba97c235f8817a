//! An agent's settings files, which belong to the user.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::input;

/// A missing file is empty.
pub(super) fn read(file: &Path) -> Result<String> {
    if !file.exists() {
        return Ok(String::new());
    }
    String::from_utf8(input::read_file(file)?).with_context(|| file.display().to_string())
}

/// Writes all of `text` or none. A symbolic link stays one, and the file keeps its permissions.
pub(super) fn replace(file: &Path, text: &str) -> Result<()> {
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.into());
    let folder = file.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = file.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(file)?;
    Ok(())
}
