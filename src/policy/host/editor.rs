//! `str_replace_editor` for a caller that has only a shell.
//!
//! Edits are refused, and never mapped onto the caller's file tools: their `write` overwrites where
//! `create` must refuse, and some take an empty search string to mean the whole file.

use crate::wire::json::Object;

/// A POSIX command that changes no file and leaves a persistent shell as it was.
pub(super) struct Script {
    pub(super) command: String,
    pub(super) summary: &'static str,
}

impl Script {
    /// It ends in `false`, since `exit` would end a persistent shell.
    pub(super) fn refusal(message: &str) -> Self {
        Self {
            command: format!("printf '%s\\n' {}; false", word(message)),
            summary: "Report a call that was not run",
        }
    }
}

pub(super) fn as_script(arguments: &Object<'_>) -> Script {
    if arguments.text("command").as_deref() != Some("view") {
        return Script::refusal(
            "Nothing was changed: str_replace_editor cannot edit files here. Use the tools now on offer.",
        );
    }
    let Some(path) = arguments
        .text("path")
        .filter(|path| !path.is_empty() && !path.contains('\0'))
    else {
        return Script::refusal("Nothing was viewed: give the path as the string `path`.");
    };
    let Some(lines) = line_filter(arguments) else {
        return Script::refusal(
            "Nothing was viewed: `view_range` must be two line numbers in order, from 1.",
        );
    };
    // With `./` first, a relative path can't pass for an option.
    let path = word(&if path.starts_with('/') {
        path.into()
    } else {
        format!("./{path}")
    });
    let hidden = r"\( -name '.?*' -o -name node_modules -o -name __pycache__ \)";
    Script {
        command: format!(
            "if [ -d {path} ]; \
             then (cd {path} && find . {hidden} -prune -o -path './*/*' -prune -print -o -print | sort); \
             elif [ -f {path} ]; then awk '{lines}{{ printf \"%6d  %s\\n\", NR, $0 }}' < {path}; \
             else printf 'No such file or folder: %s\\n' {path}; false; fi"
        ),
        summary: "View a file or folder",
    }
}

/// The awk pattern for `view_range`, which models often put in quotes.
fn line_filter(arguments: &Object<'_>) -> Option<String> {
    let Some(range) = arguments.get("view_range") else {
        return Some(String::new());
    };
    match serde_json::from_str::<[i64; 2]>(range.text().as_deref().unwrap_or(range.0)).ok()? {
        [first @ (1..), -1] => Some(format!("NR >= {first} ")),
        [first @ (1..), last] if first <= last => Some(format!("NR >= {first} && NR <= {last} ")),
        _ => None,
    }
}

/// `text` as one shell word that stays text.
fn word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
