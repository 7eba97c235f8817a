//! POSIX commands that stand in for the editor. Each leaves a persistent shell as it was.

use crate::minimal::editor::Lines;

/// A host hands a command to its shell as one argument, among words of its own. Linux takes 128 KiB
/// there, and Windows 32,767 characters.
const MAX_COMMAND: usize = if cfg!(windows) { 28_000 } else { 120_000 };

pub(super) struct StandInScript {
    pub(super) command: String,
    pub(super) summary: &'static str,
}

impl StandInScript {
    pub(super) fn refusal(message: &str) -> Self {
        Self {
            command: fail(message),
            summary: "Report a call that was not run",
        }
    }

    /// The one command here that is not POSIX. `message` is our own, and has no quote.
    pub(super) fn powershell_refusal(message: &'static str) -> Self {
        Self {
            command: format!("Write-Error '{message}'"),
            ..Self::refusal("")
        }
    }

    /// It prints names only. On a file, the final slash makes it fail.
    pub(super) fn list(path: &str) -> Self {
        let folder = word(&format!("{}/", operand(path).trim_end_matches('/')));
        Self {
            command: format!(
                "find {folder} -mindepth 1 -maxdepth 2 -name '.*' -prune -o -name node_modules -prune \
                 -o -name __pycache__ -prune -o -print"
            ),
            summary: "List a folder",
        }
    }

    pub(super) fn show(path: &str, lines: Option<Lines>) -> Self {
        let path = word(&operand(path));
        let command = match lines {
            None
            | Some(Lines {
                first: 1,
                last: None,
            }) => format!("cat -n {path}"),
            Some(Lines { first, last }) => {
                let until = last
                    .map(|last| format!(" && NR <= {last}"))
                    .unwrap_or_default();
                let needed = last.unwrap_or(first);
                // A pipeline hides the failure of its `cat`, so the first is there to fail. With the
                // added line end, awk counts lines as the editor does.
                format!(
                    "cat {path} > /dev/null && echo | cat {path} - | awk 'NR >= {first}{until} {{ printf \"%6d  %s\\n\", NR, $0 }} \
                     END {{ if (NR < {needed}) {{ print \"view_range is past the end: use lines 1 to \" NR; exit 1 }} }}'"
                )
            }
        };
        Self {
            command,
            summary: "View a file",
        }
    }

    pub(super) fn show_or_list(path: &str) -> Self {
        let (show, list) = (Self::show(path, None), Self::list(path));
        Self {
            command: format!("{} || {}", show.command, list.command),
            summary: "View a file or folder",
        }
    }

    /// Creates a file, and never overwrites. The test also protects devices and dangling links, and
    /// `set -C` protects a file that appears after the test.
    pub(super) fn create(path: &str, text: &str) -> Self {
        let exists = fail(&format!(
            "{path} already exists, and `create` never overwrites."
        ));
        let created = word(&format!("Created {path}."));
        let path = operand(path);
        let folder = word(&path[..=path.rfind('/').unwrap_or_default()]);
        let (path, print) = (word(&path), printing(text));
        Self {
            command: format!(
                "if [ -e {path} ] || [ -L {path} ]; then {exists}; \
                 else mkdir -p {folder} && (set -C; {print} > {path}) && printf '%s\\n' {created}; fi"
            ),
            summary: "Create a file",
        }
    }

    /// A host may put the command in quotes, and then each of its own quotes grows by four bytes.
    pub(super) fn is_too_long(&self) -> bool {
        self.command.len() + 4 * self.command.matches('\'').count() > MAX_COMMAND
    }
}

/// A command that prints exactly `text`. It spells out control characters, since a terminal
/// would act on them.
fn printing(text: &str) -> String {
    let is_control = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    if !text.contains(is_control) {
        return format!("printf %s {}", word(text));
    }
    let mut escaped = String::new();
    for letter in text.chars() {
        if is_control(letter) || letter == '\\' {
            let bytes = letter.to_string().into_bytes();
            escaped.extend(bytes.iter().map(|byte| format!("\\0{byte:03o}")));
        } else {
            escaped.push(letter);
        }
    }
    format!("printf %b {}", word(&escaped))
}

/// It ends in `false`, since `exit` would end a persistent shell.
fn fail(message: &str) -> String {
    format!("printf '%s\\n' {}; false", word(message))
}

/// A path that has a slash, and can't pass for an option.
fn operand(path: &str) -> String {
    match path.as_bytes() {
        [b'/', ..] => path.to_owned(),
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => path.replace('\\', "/"),
        _ => format!("./{}", path.strip_prefix("./").unwrap_or(path)),
    }
}

/// `text` as one shell word that stays text.
fn word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
