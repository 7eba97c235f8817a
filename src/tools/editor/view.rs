//! Files and folders, in DeepSeek Harness's layout.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::Document;
use crate::{
    minimal::editor::Lines,
    tools::{CLIPPED, EntryKind, MAX_OUTPUT, Workspace, head},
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

struct Row {
    path: PathBuf,
    kind: EntryKind,
    /// Its place in its subfolder, from 1. Rows above that level have 0, and are always shown.
    place: usize,
    /// How many entries it has, if it is a subfolder.
    entries: usize,
}

pub(super) async fn folder(workspace: &impl Workspace, path: &Path) -> io::Result<String> {
    let row = |(path, kind), place, entries| Row {
        path,
        kind,
        place,
        entries,
    };
    let mut rows = vec![row((path.to_owned(), EntryKind::Folder), 0, 0)];
    for (child, kind) in visible_entries(workspace, path).await? {
        let mut inner = match kind {
            // One that can't be read is still listed itself.
            EntryKind::Folder => visible_entries(workspace, &child).await.unwrap_or_default(),
            _ => Vec::new(),
        };
        rows.push(row((child, kind), 0, inner.len()));
        inner.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        rows.extend(
            inner
                .into_iter()
                .zip(1..MAX_OUTPUT)
                .map(|(entry, place)| row(entry, place, 0)),
        );
    }
    rows.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));

    let fits = |text: &str| head(text, MAX_OUTPUT).len() == text.len();
    let whole = listing(path, &rows, usize::MAX);
    if fits(&whole) {
        return Ok(whole);
    }
    // Every subfolder gets the same share of rows: the largest that fits.
    let clipped = |share| {
        let note = "Subfolders are cut short. View one to see more of it.";
        format!("{}\n{CLIPPED} {note}", listing(path, &rows, share))
    };
    let largest = rows.iter().map(|row| row.place).max().unwrap_or(0);
    let shares: Vec<_> = (1..largest).collect();
    Ok(clipped(
        shares.partition_point(|&share| fits(&clipped(share))),
    ))
}

/// The rows, with at most `share` from each subfolder.
fn listing(path: &Path, rows: &[Row], share: usize) -> String {
    let lines = rows.iter().filter(|row| row.place <= share).map(|row| {
        let letter = match row.kind {
            EntryKind::Folder => 'd',
            EntryKind::File => 'f',
            EntryKind::Other => '?',
        };
        let mut line = format!("{letter}\t{}", row.path.display());
        // Windows joins with `\`, also a path of a workspace on another system.
        if cfg!(windows) && path.as_os_str().as_encoded_bytes().starts_with(b"/") {
            line = line.replace('\\', "/");
        }
        // With no room for any entry, the counts would only crowd out names.
        if share > 0 && row.entries > share {
            format!("{line} ({} entries not shown)", row.entries - share)
        } else {
            line
        }
    });
    let title = format!(
        "{}, two levels deep, without hidden items and caches:",
        path.display()
    );
    page(title, lines)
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
