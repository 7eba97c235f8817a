//! Files and folders, in DeepSeek Harness's layout.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::Document;
use crate::{
    minimal::editor::Lines,
    tools::{EntryKind, MAX_OUTPUT, Workspace, head},
};

pub(super) fn file(path: &Path, file: &Document, range: Option<Lines>) -> Result<String, String> {
    let count = file.line_count();
    let Lines { first, last } = range.unwrap_or(Lines {
        first: 1,
        last: None,
    });
    let line = |number: u64| usize::try_from(number).ok().filter(|&line| line <= count);
    let Some((first, last)) = line(first).zip(last.map_or(Some(count), line)) else {
        return Err(format!(
            "`view_range` is past the end. Use lines 1 to {count}, or -1 for the end."
        ));
    };
    let lines = (1..).zip(file.lines()).take(last).skip(first - 1);
    let rows =
        lines.map(|(number, line): (usize, _)| format!("{number:>6}  {}", head(line, MAX_OUTPUT)));
    Ok(page(
        format!("{}, lines {first} to {last} of {count}:", path.display()),
        rows,
    ))
}

pub(super) async fn folder(workspace: &impl Workspace, path: &Path) -> io::Result<String> {
    let mut entries = visible_entries(workspace, path).await?;
    for (child, kind) in entries.clone() {
        if kind == EntryKind::Folder {
            // One that can't be read is still listed itself.
            entries.extend(visible_entries(workspace, &child).await.unwrap_or_default());
        }
    }
    entries.push((path.to_owned(), EntryKind::Folder));
    entries.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
    let rows = entries.iter().map(|(path, kind)| {
        let letter = match kind {
            EntryKind::Folder => 'd',
            EntryKind::File => 'f',
            EntryKind::Other => '?',
        };
        format!("{letter}\t{}", path.display())
    });
    let title = format!(
        "{}, two levels deep, without hidden items and caches:",
        path.display()
    );
    Ok(page(title, rows))
}

async fn visible_entries(
    workspace: &impl Workspace,
    folder: &Path,
) -> io::Result<Vec<(PathBuf, EntryKind)>> {
    let entries = workspace.list(folder).await?.into_iter();
    let visible = entries.filter(|(name, _)| {
        !(name.as_encoded_bytes().starts_with(b".")
            || name == "node_modules"
            || name == "__pycache__")
    });
    Ok(visible
        .map(|(name, kind)| (folder.join(name), kind))
        .collect())
}

/// Stops once there is surely more than will be shown.
fn page(mut text: String, rows: impl Iterator<Item = String>) -> String {
    for row in rows {
        text.extend(["\n", &row]);
        if text.len() > MAX_OUTPUT * 4 {
            break;
        }
    }
    text
}
