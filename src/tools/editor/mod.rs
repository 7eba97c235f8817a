//! The `str_replace_editor` tool.
//!
//! `view` shows files and folders. `document` edits a file's text in memory, and `line_ends` keeps
//! its line endings.

mod document;
mod line_ends;
mod view;

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use document::Document;

use super::{
    CLIPPED, LocalWorkspace, MAX_OUTPUT, Output, Tool, Workspace, head,
    workspace::{HalfWritten, Permit},
};
use crate::{
    ToolDefinition,
    minimal::{
        self,
        editor::{Call, Command, Lines},
    },
};

const MAX_FILE: u64 = 64 << 20;

/// The `str_replace_editor` tool: `view`, `create`, `str_replace` and `insert`.
///
/// Bytes outside an edit never change, and a call that fails changes nothing. It takes UTF-8 text
/// files of up to 64 MiB.
///
/// | Command | What it does |
/// |---|---|
/// | `view` | Shows a file with numbered lines, or a `view_range` of it. Shows a folder two levels deep, without hidden items, `node_modules` and `__pycache__`. |
/// | `create` | Writes a new file and its folders. It refuses any name that exists, even a dangling symlink. |
/// | `str_replace` | Replaces the one match of `old_str`. With no `new_str` it deletes the match, and a null one is an error. |
/// | `insert` | Adds lines after `insert_line`, where 0 is the top. |
///
/// # Arguments and output
///
/// - Paths must be absolute. Null for an unused argument counts as omitted. A quoted number or list
///   is decoded, but text never is.
/// - LF in the arguments matches LF or CRLF, and is written as the line end that it replaces or
///   stands beside. In a file that mixes them, an `old_str` that spells out `\r` and matches exactly
///   is replaced exactly.
/// - Output is clipped to 16,000 characters, and marked `<response clipped>`. A folder's view first
///   cuts its largest subfolders to an equal number of entries, so that none hides its neighbours.
///
/// # Writing in a [`LocalWorkspace`]
///
/// - An edit changes only the text. The owner, mode, ACL, extended attributes and hard links stay. An
///   edit through a symlink changes its target.
/// - On Linux, a new file is synced and renamed over the old one, if it can be given all of those.
///   Otherwise the file is written in place, once a private copy of the old text is on disk. A crash
///   leaves that copy as `.NAME.….backup`, beside the file or else in the temporary folder.
/// - A cancelled call lands before the cancel returns, or never.
/// - Parallel edits to one file from one process all land. An edit fails if another program has written
///   the file since the edit read it.
/// - Read-only files can't be edited. Devices and FIFOs are refused.
#[derive(Clone, Debug)]
pub struct Editor<W = LocalWorkspace> {
    workspace: W,
}

impl<W: Workspace> Editor<W> {
    /// An editor for the files of `workspace`.
    pub fn new(workspace: W) -> Self {
        Self { workspace }
    }

    async fn run(&self, arguments: &str) -> Result<String, String> {
        let Call { path, command } = Call::parse(arguments)?;
        let path = PathBuf::from(path);
        if !path.has_root() {
            let under_root = self.workspace.root().join(path);
            return Err(format!(
                "`path` must be absolute. Try {}.",
                under_root.display()
            ));
        }
        let shown = path.display();
        let outcome = match command {
            Command::View { lines } => self.view(&path, lines).await,
            Command::Create { text } if text.len() as u64 > MAX_FILE => {
                Err(ErrorKind::FileTooLarge.into())
            }
            Command::Create { text } => {
                let created = self.workspace.create(&path, text.into()).await;
                created.map(|()| format!("Created {shown}."))
            }
            Command::Replace { old, new } => {
                self.edit(&path, move |file| file.replace(&old, &new)).await
            }
            Command::Insert { after, text } => {
                self.edit(&path, move |file| file.insert(after, &text))
                    .await
            }
        };
        outcome.map_err(|error| explain(&path, &error))
    }

    async fn view(&self, path: &Path, range: Option<Lines>) -> io::Result<String> {
        match self.workspace.read(path, MAX_FILE).await {
            Ok(bytes) => Document::decode(bytes)
                .and_then(|file| view::file(path, &file, range))
                .map_err(refusal),
            Err(error) if error.kind() != ErrorKind::IsADirectory => Err(error),
            Err(_) if range.is_some() => Err(refusal(
                "It is a folder, and `view_range` is for files. Leave it out.".into(),
            )),
            Err(_) => view::folder(&self.workspace, path).await,
        }
    }

    async fn edit(
        &self,
        path: &Path,
        edit: impl FnOnce(&mut Document) -> Result<(), String> + Send + 'static,
    ) -> io::Result<String> {
        // For a workspace that works on after this call is cancelled.
        let (permit, _revoke) = Permit::new();
        let change = move |bytes| {
            let mut file = Document::decode(bytes).map_err(refusal)?;
            edit(&mut file).map_err(refusal)?;
            let bytes = file.into_bytes();
            if bytes.len() as u64 > MAX_FILE {
                return Err(ErrorKind::FileTooLarge.into());
            }
            permit.commit(|| Ok(bytes))
        };
        self.workspace.update(path, MAX_FILE, change).await?;
        Ok(format!("Edited {}.", path.display()))
    }
}

impl<W: Workspace> Tool for Editor<W> {
    fn definition(&self) -> ToolDefinition {
        minimal::PAIR[1].clone()
    }

    async fn call(&self, arguments: &str) -> Output {
        match self.run(arguments).await {
            Ok(text) => Output::success(clip(text)),
            Err(text) => Output::error(clip(text)),
        }
    }
}

/// The editor's own reason to stop, which already says what to do next.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(String);

fn refusal(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, Refusal(message))
}

fn explain(path: &Path, error: &io::Error) -> String {
    let is_explained = error
        .get_ref()
        .is_some_and(|cause| cause.is::<Refusal>() || cause.is::<HalfWritten>());
    let advice = match error.kind() {
        _ if is_explained => error.to_string(),
        ErrorKind::NotFound => {
            "It does not exist. Use `view` on its folder to see what does.".into()
        }
        ErrorKind::AlreadyExists => {
            "It already exists, and `create` never overwrites. Use `str_replace` or `insert`."
                .into()
        }
        ErrorKind::IsADirectory => "It is a folder. Give the path of a file.".into(),
        ErrorKind::NotADirectory => {
            "Part of the path is a file, not a folder. Check the path.".into()
        }
        ErrorKind::FileTooLarge => {
            "The file is too large: the editor's limit is 64 MiB. Use shell commands on it.".into()
        }
        ErrorKind::PermissionDenied => {
            format!("Refused: {error}. Use another path, or ask the user.")
        }
        _ => format!("Failed: {error}. Nothing was changed. Fix the cause or use another path."),
    };
    format!("{}: {advice}", path.display())
}

fn clip(text: String) -> String {
    if head(&text, MAX_OUTPUT).len() == text.len() {
        return text;
    }
    let note = format!("\n{CLIPPED} Ask for less: a `view_range`, or a folder further down.");
    head(&text, MAX_OUTPUT - note.len()).to_owned() + &note
}
