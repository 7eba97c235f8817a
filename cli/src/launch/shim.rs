//! The `.cmd` files by which npm starts a program on Windows.
//!
//! cmd.exe ends a command at a line break, so such an argument must go to what the shim starts.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::input;

/// Whether `program` is a batch file that can't be given these arguments.
pub(super) fn is_in_the_way(program: &Path, arguments: &[OsString]) -> bool {
    let ending = program.extension().unwrap_or_default();
    let is_batch = ending.eq_ignore_ascii_case("cmd") || ending.eq_ignore_ascii_case("bat");
    let has_line_break = |it: &OsString| it.to_string_lossy().contains(['\r', '\n']);
    cfg!(windows) && is_batch && arguments.iter().any(has_line_break)
}

/// The program that a shim starts, and the arguments that it puts first.
pub(super) fn target(shim: &Path) -> Result<(PathBuf, Vec<String>)> {
    let text = String::from_utf8_lossy(&input::read_file(shim)?).into_owned();
    let folder = shim.with_file_name("");
    let words = command_in(&text, folder.to_string_lossy().trim_end_matches('\\'));
    let (program, arguments) = words.as_deref().and_then(<[_]>::split_first).with_context(|| {
        format!(
            "{} is a batch file, which can't take an argument with a line break, and is no npm shim. \
             Name the program that it starts, or give the text on stdin",
            shim.display()
        )
    })?;
    // As the shim does, it prefers an interpreter in its own folder.
    let found = which::which(folder.join(program)).or_else(|_| which::which(program));
    let found = found
        .with_context(|| format!("can't find `{program}`, which {} starts", shim.display()))?;
    Ok((found, arguments.into()))
}

/// The words before the `%*` of a shim in `folder`. `None` for any other batch file, whose other
/// commands must not be skipped.
fn command_in(shim: &str, folder: &str) -> Option<Vec<String>> {
    const TEMPLATE: [&str; 13] = [
        "@echo off",
        "goto start",
        ":",
        "set dp0=",
        "exit /b",
        "setlocal",
        "call :find_dp0",
        "if exist ",
        "set \"_prog=",
        ") else (",
        "set pathext=",
        ")",
        "endlocal",
    ];
    let mut lines: Vec<_> = shim
        .lines()
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect();
    let last = lines.pop()?.strip_suffix("%*")?;
    let is_npms = |line: &&str| {
        TEMPLATE
            .iter()
            .any(|it| line.to_ascii_lowercase().starts_with(it))
    };
    if !lines.iter().all(is_npms) {
        return None;
    }
    let interpreter = lines
        .iter()
        .rev()
        .find_map(|it| it.strip_prefix("SET \"_prog="));
    let command = last
        .find("\"%_prog%\"")
        .map_or(last.trim_start_matches('@'), |at| &last[at..]);
    // Every other piece is between quotes.
    let pieces = command.split('"').enumerate();
    let words = pieces.flat_map(|(at, piece)| match at % 2 {
        0 => piece.split_whitespace().collect(),
        _ => vec![piece],
    });
    let filled = words.map(|word| {
        if word == "%_prog%" {
            return Some(interpreter?.trim_end_matches('"').to_owned());
        }
        let below = word.strip_prefix("%dp0%").or(word.strip_prefix("%~dp0"));
        match below {
            Some(below) => Some(format!("{folder}\\{}", below.trim_start_matches('\\'))),
            None => (!word.contains(['%', '&', '|', '<', '>'])).then(|| word.to_owned()),
        }
    });
    filled.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "@ECHO off\r\nGOTO start\r\n:find_dp0\r\nSET dp0=%~dp0\r\nEXIT /b\r\n:start\r\nSETLOCAL\r\nCALL :find_dp0\r\n";

    #[test]
    fn a_shim_gives_its_program_and_any_other_batch_file_gives_none() {
        let script = "IF EXIST \"%dp0%\\node.exe\" (\n SET \"_prog=%dp0%\\node.exe\"\n) ELSE (\n SET \"_prog=node\"\n)\n\n\
            endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & \"%_prog%\" --no-warnings \"%dp0%\\m\\a b.js\" %*\r\n";
        for (rest, expected) in [
            (
                script,
                Some(&["node", "--no-warnings", r"C:\100% npm\m\a b.js"][..]),
            ),
            (
                "\"%dp0%\\m\\a.exe\"   %*\r\n",
                Some(&[r"C:\100% npm\m\a.exe"]),
            ),
            ("SET KEY=1\n\"%dp0%\\a.exe\" %*", None),
            ("cd elsewhere & a.exe %*", None),
            ("a.exe %1", None),
        ] {
            let words = command_in(&format!("{START}{rest}"), r"C:\100% npm");
            assert_eq!(
                words,
                expected.map(|it| it.iter().map(|it| it.to_string()).collect()),
                "{rest}"
            );
        }
    }
}
