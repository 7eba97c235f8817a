//! `dsh-mimic status`. It reads no settings, since a status bar calls it again and again.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use dsh_mimic::provider::Endpoint;
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use serde_json::Value;
use tower::ServiceExt;

use crate::{
    launch::URL_VARIABLE,
    proxy::{STATUS_PATH, Upstream},
};

/// A status bar waits for the answer.
const TIMEOUT: Duration = Duration::from_secs(1);
const MAX_ANSWER: usize = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Where a proxy listens, such as 127.0.0.1:8787 [default: that of the run around this command]
    #[arg(value_name = "ADDR")]
    address: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(flags: &Flags) -> Result<()> {
    let status = match (&flags.address, std::env::var(URL_VARIABLE)) {
        (Some(address), _) => {
            let asked = ask(address).await;
            Some(asked.with_context(|| format!("no dsh-mimic answers at {address}"))?)
        }
        // A terminal that was opened inside a run keeps the variable after the run has ended.
        (None, Ok(url)) => ask(&url).await.ok(),
        (None, Err(_)) => None,
    };
    let Some(status) = status else {
        return Ok(());
    };
    if flags.json {
        writeln!(io::stdout(), "{status}")?;
    } else {
        let line = status["line"].as_str().unwrap_or_default();
        writeln!(io::stdout(), "{}", line.replace(char::is_control, " "))?;
    }
    Ok(())
}

async fn ask(address: &str) -> Result<Value> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "http://"
    };
    let base = format!("{scheme}{address}");
    let (status, body) = call(&base, Method::GET, STATUS_PATH, String::new()).await?;
    ensure!(status.is_success(), "{status}");
    let status: Value = serde_json::from_slice(&body)?;
    ensure!(status["line"].is_string(), "its answer is no status");
    Ok(status)
}

/// One request to a proxy's own pages.
pub(crate) async fn call(
    base: &str,
    method: Method,
    path: &str,
    body: String,
) -> Result<(StatusCode, Bytes)> {
    let endpoint = Endpoint::at(base)?;
    let request = endpoint.post(path).method(method).body(body.into())?;
    let proxy = Upstream::new(&endpoint)?.with_timeout(TIMEOUT);
    let (head, body) = proxy.oneshot(request).await?.into_parts();
    let body = Limited::new(body, MAX_ANSWER).collect().await;
    Ok((
        head.status,
        body.map_err(anyhow::Error::from_boxed)?.to_bytes(),
    ))
}
