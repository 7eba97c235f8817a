//! The JSON files of a folder of results, each of which names its schema.

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::input;

const SCHEMA: u64 = 2;

#[derive(Serialize)]
struct Versioned<T> {
    schema: u64,
    #[serde(flatten)]
    content: T,
}

pub(super) fn load<T: DeserializeOwned>(file: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        schema: u64,
    }
    let bytes = input::read_file(file)?;
    let parse = || {
        let Version { schema } = serde_json::from_slice(&bytes)?;
        ensure!(
            (1..=SCHEMA).contains(&schema),
            "unknown schema {schema}; this version of dsh-mimic reads schemas 1 to {SCHEMA}"
        );
        Ok(serde_json::from_slice(&bytes)?)
    };
    parse().with_context(|| file.display().to_string())
}

/// A crash leaves the whole file or none.
pub(super) fn store(file: &Path, content: &impl Serialize) -> Result<()> {
    let write = || -> Result<()> {
        let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        let json = serde_json::to_string_pretty(&Versioned {
            schema: SCHEMA,
            content,
        })?;
        writeln!(staged, "{json}")?;
        staged.as_file().sync_all()?;
        staged.persist(file)?;
        Ok(())
    };
    write().with_context(|| format!("can't write {}", file.display()))
}
