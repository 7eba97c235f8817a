//! `dsh-mimic stats`: counts over the replies in a journal or a Pi log.
//!
//! `entry` parses one line, using the lazy objects of `json`, and `counts` adds the entries up.

mod counts;
mod entry;
mod json;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use counts::Stats;
use serde::Serialize;

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Journals, or Pi's session logs
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print a JSON list, with one entry for each file
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    file: String,
    #[serde(flatten)]
    stats: Stats,
}

pub(crate) fn run(flags: &Flags) -> Result<()> {
    let summaries: Vec<_> = flags
        .files
        .iter()
        .map(|path| summarize(path))
        .collect::<Result<_>>()?;
    let text = if flags.json {
        serde_json::to_string_pretty(&summaries)? + "\n"
    } else {
        let tables: Vec<_> = summaries
            .iter()
            .map(|Summary { file, stats }| format!("{file}\n{stats}"))
            .collect();
        tables.join("\n")
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn summarize(path: &Path) -> Result<Summary> {
    let log = File::open(path).with_context(|| path.display().to_string())?;
    Ok(Summary {
        stats: Stats::read(log)
            .map_err(|error| anyhow!("{}:{}: {}", path.display(), error.line, error.cause))?,
        file: path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    })
}
