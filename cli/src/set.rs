//! `dsh-mimic set`. It reads no settings, since they are the run's.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};

use crate::{launch::SWITCH_VARIABLE, status};

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// `off`, `on`, or `effort` and one of low, high and max
    #[arg(required = true, value_name = "CHANGE")]
    words: Vec<String>,
}

pub(crate) async fn run(flags: &Flags) -> Result<()> {
    let url = std::env::var(SWITCH_VARIABLE).ok();
    let (base, secret) = url
        .as_deref()
        .and_then(|url| url.rsplit_once('/'))
        .context("set works only inside `dsh-mimic run`, as in your agent's shell")?;
    let (status, answer) = status::call(base, http::Method::POST, secret, flags.words.join(" "))
        .await
        .context(
            "the run can't be reached: it has ended, or the agent's sandbox blocks loopback",
        )?;
    let answer = String::from_utf8_lossy(&answer).replace(char::is_control, " ");
    ensure!(status.is_success(), "{answer}");
    Ok(writeln!(io::stdout(), "{answer}")?)
}
