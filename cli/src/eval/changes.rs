//! What the agent changed, as a unified diff.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use similar::TextDiff;
use walkdir::WalkDir;

/// A larger file is only named.
const MAX_FILE: u64 = 1 << 20;
/// After this much, every file is only named.
const MAX_DIFF: usize = 8 << 20;
/// After this long on one file, its diff is right but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(PartialEq)]
struct FileVersion {
    /// As git writes it.
    mode: &'static str,
    content: FileContent,
}

#[derive(PartialEq)]
enum FileContent {
    Text(String),
    Binary(Vec<u8>),
    /// A copy keeps both, so a large file needn't be read.
    Large(u64, Option<SystemTime>),
}

pub(super) fn write(before: &Path, after: &Path, diff: &Path) -> Result<()> {
    let write = || -> Result<()> {
        let (mut output, mut written) = (BufWriter::new(File::create(diff)?), 0);
        let (old_files, new_files) = (files(before, true), files(after, false));
        for file in old_files.union(&new_files) {
            let read =
                |root: &Path, files: &BTreeSet<_>| FileVersion::of(&root.join(files.get(file)?));
            let (old, new) = (read(before, &old_files), read(after, &new_files));
            if old != new {
                let section = section(file, old.as_ref(), new.as_ref(), written < MAX_DIFF);
                output.write_all(section.as_bytes())?;
                written += section.len();
            }
        }
        Ok(output.flush()?)
    };
    write().with_context(|| format!("can't write {}", diff.display()))
}

/// Its files and links, without git's own. A link that an agent put in the root's place is not followed.
fn files(root: &Path, is_users: bool) -> BTreeSet<PathBuf> {
    let walk = WalkDir::new(root).follow_root_links(is_users).min_depth(1);
    let entries = walk.into_iter().filter_entry(|it| it.file_name() != ".git");
    let files = entries
        .flatten()
        .filter(|it| it.file_type().is_file() || it.file_type().is_symlink());
    files
        .filter_map(|it| Some(it.path().strip_prefix(root).ok()?.into()))
        .collect()
}

impl FileVersion {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.symlink_metadata().ok()?;
        if metadata.is_symlink() {
            let content = FileContent::Text(file.read_link().ok()?.to_string_lossy().into());
            return Some(Self {
                mode: "120000",
                content,
            });
        }
        let bytes = (metadata.len() <= MAX_FILE).then(|| fs::read(file).ok());
        let content = match bytes.flatten().map(String::from_utf8) {
            Some(Ok(text)) if !text.contains('\0') => FileContent::Text(text),
            Some(Ok(text)) => FileContent::Binary(text.into()),
            Some(Err(error)) => FileContent::Binary(error.into_bytes()),
            None => FileContent::Large(metadata.len(), metadata.modified().ok()),
        };
        let is_program = metadata.permissions().mode() & 0o100 != 0;
        let mode = if is_program { "100755" } else { "100644" };
        Some(Self { mode, content })
    }
}

/// A file that is missing has no lines.
fn text(version: Option<&FileVersion>) -> Option<&str> {
    match version.map(|it| &it.content) {
        None => Some(""),
        Some(FileContent::Text(text)) => Some(text),
        Some(_) => None,
    }
}

fn section(
    file: &Path,
    old: Option<&FileVersion>,
    new: Option<&FileVersion>,
    has_room: bool,
) -> String {
    let [a, b] = ["a", "b"].map(|side| quoted(&Path::new(side).join(file)));
    let modes = match (old.map(|it| it.mode), new.map(|it| it.mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let from = old.map_or("/dev/null", |_| &a);
    let to = new.map_or("/dev/null", |_| &b);
    let lines = match text(old).zip(text(new)) {
        Some((old, new)) if has_room => {
            // The crate's own lines would also end at a lone CR, and a patch's don't.
            let [old, new] = [old, new].map(|it| Vec::from_iter(it.split_inclusive('\n')));
            let mut diff = TextDiff::configure();
            let diff = diff
                .timeout(PATIENCE)
                .newline_terminated(true)
                .diff_slices(&old, &new);
            diff.unified_diff().header(from, to).to_string()
        }
        _ if old.map(|it| &it.content) == new.map(|it| &it.content) => String::new(),
        _ => format!("Files {from} and {to} differ, and are too large or not text\n"),
    };
    format!("diff --git {a} {b}\n{modes}{lines}")
}

/// A name must not be able to start a line of the diff.
fn quoted(path: &Path) -> String {
    let name = path.to_string_lossy();
    if name.contains(|c: char| c.is_control() || matches!(c, ' ' | '"' | '\\')) {
        format!("{name:?}")
    } else {
        name.into()
    }
}
