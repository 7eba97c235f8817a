//! Codex ties a conversation to its provider, and `--last` skips those of any other in silence.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use serde::Deserialize;
use walkdir::WalkDir;

use super::{
    launcher::{Home, OWN_PROVIDER},
    options::AgentOptions,
};
use crate::input::MAX_INPUT;

/// The first line of a conversation's file.
#[derive(Deserialize)]
struct Header {
    payload: Conversation,
}

#[derive(Deserialize)]
struct Conversation {
    id: String,
    cwd: PathBuf,
    /// A subagent's is an object, so its file is not read as a conversation.
    source: String,
    model_provider: Option<String>,
}

/// Refuses a `--last` that would not go on with the last conversation.
pub(super) fn check_last(home: &Home, options: &AgentOptions<'_>) -> Result<()> {
    if !options.has("--last") {
        return Ok(());
    }
    let is_exec = options.has("exec") || options.has("e");
    let mut project = env::current_dir()?;
    project.extend(options.values(&["--cd", "-C"]).last());
    let project = project.canonicalize().ok();
    let is_listed = |conversation: &Conversation| {
        let lists_exec = is_exec || options.has("--include-non-interactive");
        (lists_exec || conversation.source != "exec")
            && (options.has("--all") || conversation.cwd.canonicalize().ok() == project)
    };
    let files = newest_first(home);
    let Some(last) = files.iter().filter_map(|file| read(file)).find(is_listed) else {
        return Ok(());
    };
    if last.model_provider.as_deref() == Some(OWN_PROVIDER) {
        return Ok(());
    }
    let fork = if is_exec { "exec fork" } else { "fork" };
    bail!(
        "the last conversation was held without dsh-mimic, and Codex can't resume one with another \
         provider. To go on with a copy that has its history, give Codex `{fork} {}` instead. For an \
         earlier one from `dsh-mimic run`, give `resume` its id, or no --last",
        last.id
    )
}

fn newest_first(home: &Home) -> Vec<PathBuf> {
    let folder = home.folder("CODEX_HOME", ".codex");
    let entries = folder
        .iter()
        .flat_map(|folder| WalkDir::new(folder.join("sessions")));
    let mut files: Vec<_> = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.into_path())))
        .collect();
    files.sort();
    files.into_iter().rev().map(|(_, file)| file).collect()
}

fn read(path: &Path) -> Option<Conversation> {
    let mut file: Box<dyn Read> = Box::new(File::open(path).ok()?);
    if path.extension()? == "zst" {
        file = Box::new(zstd::Decoder::new(file).ok()?);
    }
    let mut lines = BufReader::new(file.take(MAX_INPUT as u64)).lines();
    let header: Header = serde_json::from_str(&lines.next()?.ok()?).ok()?;
    Some(header.payload)
}
