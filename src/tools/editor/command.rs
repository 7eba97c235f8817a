//! The editor's arguments.

use std::path::{Path, PathBuf};

use crate::tools::arguments::Arguments;

pub(super) struct Call {
    pub(super) path: PathBuf,
    pub(super) command: Command,
}

pub(super) enum Command {
    View { range: Option<[i64; 2]> },
    Create { text: String },
    Replace { old: String, new: String },
    Insert { after: usize, text: String },
}

impl Call {
    /// Reads only the arguments that the command uses, so the others may hold anything.
    pub(super) fn parse(arguments: &str, root: &Path) -> Result<Self, String> {
        let mut arguments = Arguments::parse(arguments)?;
        let command = match arguments.text("command").unwrap_or_default().as_str() {
            "view" => Command::View {
                range: arguments.decoded("view_range", "two whole numbers, such as [11, 20]")?,
            },
            "create" => Command::Create {
                text: arguments.text("file_text")?,
            },
            "str_replace" => Command::Replace {
                old: arguments.text("old_str")?,
                // Left out, it deletes. Null is more likely a slip, and must not delete.
                new: if arguments.has("new_str") {
                    arguments.text("new_str")?
                } else {
                    String::new()
                },
            },
            "insert" => Command::Insert {
                after: arguments
                    .decoded("insert_line", "a whole number from 0")?
                    .ok_or("`insert` needs `insert_line`. Give the line to insert after, or 0.")?,
                text: arguments.text("new_str")?,
            },
            _ => return Err("Set `command` to one of: view, create, str_replace, insert.".into()),
        };
        let path = arguments.text("path")?;
        let names_folder = matches!(path.rsplit('/').next(), Some("" | "." | ".."));
        if names_folder && matches!(command, Command::Create { .. }) {
            return Err(format!(
                "{path} names a folder. Give `create` the path of a file."
            ));
        }
        let path = PathBuf::from(path);
        if !path.has_root() {
            return Err(format!(
                "`path` must be absolute. Try {}.",
                root.join(path).display()
            ));
        }
        Ok(Self { path, command })
    }
}
