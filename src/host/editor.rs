//! `str_replace_editor` for a caller that lacks it.
//!
//! A call reaches no further than the caller's own tool for that job, and damages no file.

use std::sync::{Mutex, PoisonError};

use super::{
    files::{Files, Offered, name, usable},
    script::StandInScript,
    shell::ShellTool,
    words,
};
use crate::{
    minimal::editor::{Call, Command, Lines},
    wire::{
        Renamed,
        json::{Object, quote},
    },
};

#[derive(Debug)]
pub(super) struct EditorTranslator {
    pub(super) shell: ShellTool,
    pub(super) files: Files,
    /// Whether plan mode is on. The host would not notice a shell command that writes, so none is
    /// made.
    pub(super) is_planning: bool,
    /// The files that the caller's write tool may count as read, and so would overwrite.
    pub(super) seen: Mutex<Vec<String>>,
}

impl EditorTranslator {
    pub(super) fn translate(&self, arguments: &str) -> Renamed {
        let translated = Call::parse(arguments).and_then(|Call { path, command }| {
            if path.starts_with('~') {
                return Err("`path` starts with `~`. Give an absolute path.".into());
            }
            let was_seen = usable(&self.files.write).is_some() && self.see(&path);
            match command {
                Command::View { lines } => self.view(&path, lines),
                Command::Create { text } => self.create(&path, &text, was_seen),
                Command::Replace { old, new } => {
                    let edit =
                        usable(&self.files.edit).ok_or_else(|| unsupported("str_replace"))?;
                    Ok(edit.call(&path, &old, &new))
                }
                Command::Insert { .. } => Err(unsupported("insert")),
            }
        });
        translated.unwrap_or_else(|cause| {
            let advice = self.advice(arguments);
            self.run(StandInScript::refusal(&format!(
                "Nothing was changed. {cause} {advice}"
            )))
        })
    }

    fn run(&self, script: StandInScript) -> Renamed {
        let command = quote(&script.command);
        self.shell.call(command, script.summary, &Object::default())
    }

    /// Records a path, and returns whether it may have been seen before. Only file names are
    /// compared, since one path has many spellings.
    fn see(&self, path: &str) -> bool {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let was_seen = seen.iter().any(|old| file_name(old) == file_name(path));
        seen.push(path.to_owned());
        was_seen
    }

    fn view(&self, path: &str, lines: Option<Lines>) -> Result<Renamed, String> {
        let is_file = lines.is_some() || looks_like_file(path);
        match &self.files.read {
            Some(Offered {
                usable: Some(read), ..
            }) if is_file || read.lists_folders => Ok(read.call(path, lines)),
            // The read tool may guard files that the shell would show.
            Some(_) if is_file => Err(unsupported("view")),
            Some(_) => Ok(self.run(StandInScript::list(path))),
            None if is_file => Ok(self.run(StandInScript::show(path, lines))),
            None if path.ends_with(['/', '\\', '.']) => Ok(self.run(StandInScript::list(path))),
            None => Ok(self.run(StandInScript::show_or_list(path))),
        }
    }

    fn create(&self, path: &str, text: &str, was_seen: bool) -> Result<Renamed, String> {
        if let Some(write) = usable(&self.files.write)
            && !was_seen
        {
            return Ok(write.call(path, text));
        }
        if was_seen {
            return Err("The file may exist, and `create` never overwrites.".into());
        }
        // The user's permission rules and hooks cover the file tools, and a shell command would
        // bypass them.
        if self.files.has_any() || self.is_planning {
            return Err(unsupported("create"));
        }
        let script = StandInScript::create(path, text);
        if script.is_too_long() {
            return Err("The text is too long for one shell command.".into());
        }
        Ok(self.run(script))
    }

    fn edit_tool(&self) -> Option<&str> {
        name(&self.files.edit).or(name(&self.files.write))
    }

    /// Names the caller's own tool for what a call was meant to do.
    fn advice(&self, arguments: &str) -> String {
        let arguments = Object::parse(arguments).unwrap_or_default();
        let tool = match arguments.text("command").as_deref() {
            Some("view") => name(&self.files.read),
            Some(_) | None if self.files.is_read_only() => {
                return "No tool here may change files.".into();
            }
            Some("create") => name(&self.files.write).or(self.edit_tool()),
            Some(_) | None => self.edit_tool(),
        };
        let tool = tool.unwrap_or(self.shell.name());
        if self.is_planning {
            return format!("Plan mode is on. As far as it allows, use `{tool}`.");
        }
        format!("Use `{tool}`.")
    }
}

fn unsupported(command: &str) -> String {
    format!("`{command}` can't be done here.")
}

/// A guess from the name alone, as the disk can't be seen.
fn looks_like_file(path: &str) -> bool {
    const FILES: &str = "readme license licence copying notice changelog authors codeowners version gradlew mvnw configure hosts";
    const FOLDERS: &str =
        ".git .github .vscode .idea .config .cache .venv .cargo .claude .codex .ci";
    let name = file_name(path);
    match name.rsplit_once('.') {
        // Versions, as in `serde-1.0.3`, and `conf.d` name folders.
        Some((_, ending)) => {
            ending.contains(char::is_alphabetic)
                && ending != "d"
                && !words::is_among(&name, FOLDERS)
        }
        None => {
            let stem = name.split_once('-').map_or(&*name, |(stem, _)| stem);
            (name.ends_with("file") && name != "profile") || words::is_among(stem, FILES)
        }
    }
}

fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next();
    name.unwrap_or_default().to_lowercase()
}
