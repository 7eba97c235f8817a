//! `dsh-mimic report`: what a comparison found.
//!
//! `summary` computes the figures from each `cell` of trials, with `statistics`, and `verdict`
//! draws the conclusion. `terminal` and `html` render them, using `wording`, `numbers`, `chart` and
//! `trial_files`. `simulation` tests the method.

mod cell;
mod chart;
mod html;
mod numbers;
#[cfg(test)]
mod simulation;
pub(crate) mod statistics;
mod summary;
mod terminal;
mod trial_files;
mod verdict;
mod wording;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
pub(crate) use numbers::count;
use summary::Summary;
pub(crate) use wording::visible;

use crate::{
    prices::PriceList,
    results::{Results, folder::create_private},
};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// The folder of results, finished or not
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print JSON, with rates and differences as fractions
    #[arg(long)]
    json: bool,
    /// Also write one page, with each trial's log and changes
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(crate) fn run(flags: &Flags, prices: &PriceList) -> Result<()> {
    let summary = summarize(&flags.folder, prices)?;
    if let Some(file) = &flags.html {
        let page = html::page(&summary, file);
        create_private(file)
            .and_then(|mut file| file.write_all(page.as_bytes()))
            .with_context(|| format!("can't write {}", file.display()))?;
    }
    let text = if flags.json {
        serde_json::to_string_pretty(&summary)? + "\n"
    } else {
        terminal::text(&summary)
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub(crate) fn print(folder: &Path, prices: &PriceList) -> Result<()> {
    let text = terminal::text(&summarize(folder, prices)?);
    Ok(io::stdout().write_all(text.as_bytes())?)
}

fn summarize(folder: &Path, prices: &PriceList) -> Result<Summary> {
    Summary::new(Results::read(folder)?, prices).with_context(|| folder.display().to_string())
}
