//! What a comparison found.

pub(crate) mod statistics;

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;

use crate::{
    prices::Prices,
    results::{Outcome, Results},
};

pub(crate) fn print(folder: &Path, _prices: &Prices) -> Result<()> {
    let results = Results::read(folder)?;
    let mut out = io::stdout();
    let (tasks, planned) = (results.tasks.len(), results.planned);
    writeln!(
        out,
        "{tasks} tasks x {planned} trials. {}",
        results.note.unwrap_or_default()
    )?;
    for arm in &results.arms {
        let trials = results.trials.iter().filter(|it| it.arm == arm.name);
        let passes = trials.filter(|it| it.outcome == Outcome::Pass).count();
        writeln!(out, "{}: {passes} passed", arm.name)?;
    }
    Ok(())
}
