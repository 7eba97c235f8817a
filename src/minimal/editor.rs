//! The editor's arguments, for our own editor and for translation. Every error is a sentence for
//! the model.

use super::arguments::Arguments;

pub(crate) struct Call {
    pub(crate) path: String,
    pub(crate) command: Command,
}

/// Lines in order, from 1. With no last one, they run to the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lines {
    pub(crate) first: u64,
    pub(crate) last: Option<u64>,
}

impl Lines {
    fn parse(range: [i64; 2]) -> Result<Self, &'static str> {
        match range {
            [first @ (1..), last] if last == -1 || first <= last => Ok(Self {
                first: first.unsigned_abs(),
                last: last.try_into().ok(),
            }),
            _ => Err("`view_range` must be two lines in order, from 1. Give -1 for the end."),
        }
    }
}

#[cfg_attr(not(feature = "editor"), allow(dead_code))]
pub(crate) enum Command {
    View { lines: Option<Lines> },
    Create { text: String },
    Replace { old: String, new: String },
    Insert { after: usize, text: String },
}

impl Call {
    /// Reads only the arguments that the command uses, so the others may hold anything.
    pub(crate) fn parse(arguments: &str) -> Result<Self, String> {
        let mut arguments = Arguments::parse(arguments)?;
        let command = match arguments.text("command").unwrap_or_default().as_str() {
            "view" => {
                let range =
                    arguments.decoded("view_range", "two whole numbers, such as [11, 20]")?;
                let lines = range.map(Lines::parse).transpose()?;
                Command::View { lines }
            }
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
        if matches!(&command, Command::Replace { old, .. } if old.is_empty()) {
            return Err("`old_str` is empty. Give the text to replace.".into());
        }
        let path = arguments.text("path")?;
        if path.is_empty() {
            return Err("`path` is empty. Give an absolute path.".into());
        }
        let names_folder = matches!(path.rsplit('/').next(), Some("" | "." | ".."));
        if names_folder && matches!(command, Command::Create { .. }) {
            return Err(format!(
                "{path} names a folder. Give `create` the path of a file."
            ));
        }
        Ok(Self { path, command })
    }
}
