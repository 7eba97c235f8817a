//! The model that an agent has saved as the user's default. Its `/model` overwrites that with a
//! choice that only our proxy can serve, so it is put back after the run.
//!
//! `snapshot` keeps the settings file as it was, and `formats` restores single keys in it.

mod formats;
mod snapshot;

use std::path::PathBuf;

use anyhow::{Context, Result};
use snapshot::Snapshot;

use super::user_file;
use crate::note;

/// Where an agent saves its model.
pub(super) struct ModelKeys {
    pub(super) file: PathBuf,
    /// A dot leads into a table.
    pub(super) keys: &'static [&'static str],
}

impl ModelKeys {
    pub(super) fn in_file(
        folder: Option<PathBuf>,
        name: &str,
        keys: &'static [&'static str],
    ) -> Vec<Self> {
        Vec::from_iter(folder.map(|folder| Self {
            file: folder.join(name),
            keys,
        }))
    }
}

pub(crate) struct SavedModel {
    place: ModelKeys,
    before: Snapshot,
}

impl SavedModel {
    pub(super) fn read(place: ModelKeys) -> Result<Self> {
        let before = Snapshot::take(&place.file)?;
        Ok(Self { place, before })
    }

    /// Every other change to the file stays. A failure is only shown: the exit code is the agent's.
    pub(crate) fn restore(self) {
        let file = self.place.file.display();
        let restored = self.write_back();
        match restored.with_context(|| format!("can't put back the model saved in {file}")) {
            Ok(true) => note(format!("dsh-mimic: put back the model saved in {file}")),
            Ok(false) => {}
            Err(error) => note(format!("dsh-mimic: {error:#}")),
        }
    }

    /// Says whether the model had changed.
    fn write_back(&self) -> Result<bool> {
        let ModelKeys { file, keys } = &self.place;
        let now = user_file::read(file)?;
        if now == self.before.text || !file.exists() {
            return Ok(false);
        }
        let Some(restored) = formats::restore(file, &self.before.text, &now, keys)? else {
            return Ok(false);
        };
        user_file::replace(file, &restored)?;
        Ok(true)
    }
}
