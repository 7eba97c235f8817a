//! Which commands search the whole machine.

use super::{
    Blocked,
    commands::{self},
};
use crate::tools::syntax::UNKNOWN;

/// A longer script is not classified. It is nearly always a file being written.
const MAX_SCRIPT: usize = 64 << 10;
/// How far to follow `bash -c` and `eval` into each other.
const MAX_NESTING: u32 = 4;
/// Beyond this a chain of `cd` is not followed, since each step would copy all before it.
const MAX_FOLDER: usize = 256;

pub(super) fn find_in(script: &str) -> Option<Blocked> {
    // Parsing is most of a trivial call's cost, and most commands name no search.
    let may_search = ["grep", "rg", "find", "ls"]
        .iter()
        .any(|name| script.contains(name));
    (may_search && script.len() <= MAX_SCRIPT).then(|| scan(script, None, 0))?
}

fn scan(script: &str, start_folder: Option<&str>, nesting: u32) -> Option<Blocked> {
    // Each `cd` so far, with the end of the subshell in which it holds.
    let mut folders: Vec<(usize, Option<String>)> = Vec::new();
    for command in commands::parse(script)? {
        while folders
            .pop_if(|(scope_end, _)| *scope_end <= command.start)
            .is_some()
        {}
        let folder = folders
            .last()
            .map_or(start_folder, |(_, folder)| folder.as_deref());
        let Some((program, arguments)) = without_wrappers(&command.words) else {
            continue;
        };
        let inner =
            |script: &str| (nesting < MAX_NESTING).then(|| scan(script, folder, nesting + 1))?;
        let blocked = match program {
            "cd" | "pushd" => {
                let target = GetoptArguments::split(arguments, "", "")
                    .operands
                    .pop()
                    .filter(|&to| to != "-");
                folders.push((
                    command.scope_end,
                    target.and_then(|target| absolute(target, folder)),
                ));
                None
            }
            "popd" => {
                folders.push((command.scope_end, None));
                None
            }
            "eval" => inner(&arguments.join(" ")),
            "bash" | "sh" | "dash" | "zsh" => {
                let options = GetoptArguments::split(arguments, "oO", "");
                options
                    .operands
                    .first()
                    .filter(|_| options.has(&["c"]))
                    .and_then(|script| inner(script))
            }
            _ => roots(program, arguments).and_then(|mut roots| {
                if roots.is_empty() && !(program == "rg" && command.has_input) {
                    roots.push(".");
                }
                let root = roots
                    .iter()
                    .find_map(|root| costly(&absolute(root, folder)?))?;
                let program = program.to_owned();
                Some(Blocked { program, root })
            }),
        };
        if blocked.is_some() {
            return blocked;
        }
    }
    None
}

/// The program that really runs, past `sudo`, `timeout 5` and the like, and its arguments.
fn without_wrappers(mut words: &[String]) -> Option<(&str, &[String])> {
    loop {
        let (program, arguments) = words.split_first()?;
        let program = program.rsplit('/').next()?;
        let (short, long) = match program {
            "sudo" | "doas" => ("ugChpUD", "user group chdir host prompt"),
            "env" => ("uC", "unset chdir"),
            "timeout" => ("sk", "signal kill-after"),
            "nice" | "ionice" => ("nc", "adjustment class classdata"),
            "stdbuf" => ("ioe", "input output error"),
            "xargs" => ("nIPLdsaE", "max-args max-procs delimiter arg-file"),
            "command"
                if arguments
                    .first()
                    .is_some_and(|flag| flag.eq_ignore_ascii_case("-v")) =>
            {
                return None;
            }
            "time" | "nohup" | "command" | "builtin" | "exec" | "setsid" | "busybox" => ("", ""),
            _ => return Some((program, arguments)),
        };
        words = arguments;
        while let Some((word, rest)) = words.split_first() {
            let takes_value = match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(name), _) => !name.is_empty() && long.split(' ').any(|known| known == name),
                (_, Some(letters)) => letters
                    .find(|c| short.contains(c))
                    .is_some_and(|at| at + 1 == letters.len()),
                _ if word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit()) => false,
                _ => break,
            };
            words = rest.get(takes_value.into()..)?;
        }
    }
}

/// Where a recursive search starts; an empty list is the working folder. `None` is no such search.
fn roots<'a>(program: &str, arguments: &'a [String]) -> Option<Vec<&'a str>> {
    let after_pattern = |options: GetoptArguments<'a>| {
        let is_pattern_first = !options.has(&["e", "f", "regexp", "file", "files"]);
        options
            .operands
            .into_iter()
            .skip(is_pattern_first.into())
            .collect()
    };
    match program {
        "grep" | "egrep" | "fgrep" => {
            let long = "regexp file max-count after-context before-context context include exclude \
                        exclude-dir exclude-from directories devices binary-files label";
            let options = GetoptArguments::split(arguments, "efmABCdD", long);
            let by_action = options
                .flags
                .iter()
                .any(|flag| matches!(flag, ("d" | "directories", "recurse")));
            let is_recursive =
                by_action || options.has(&["r", "R", "recursive", "dereference-recursive"]);
            is_recursive.then(|| after_pattern(options))
        }
        "rg" => {
            let long = "regexp file glob iglob type type-not type-add max-count max-depth max-columns \
                        max-filesize after-context before-context context replace threads encoding color \
                        colors sort sortr ignore-file pre path-separator context-separator engine";
            let options = GetoptArguments::split(arguments, "efgtTmMABCdjrE", long);
            (!options.has(&["V", "version", "h", "help", "type-list"]))
                .then(|| after_pattern(options))
        }
        "ls" => {
            let options = GetoptArguments::split(arguments, "IwT", "ignore hide width");
            options.has(&["R", "recursive"]).then_some(options.operands)
        }
        "find" => {
            let is_shallow =
                |pair: &[String]| pair[0] == "-maxdepth" && (pair[1] == "0" || pair[1] == "1");
            let words = arguments.iter().map(String::as_str);
            let paths = words
                .skip_while(|word| {
                    matches!(*word, "-H" | "-L" | "-P" | "--") || word.starts_with("-O")
                })
                .take_while(|word| !word.starts_with(['-', '(', '!']));
            (!arguments.windows(2).any(is_shallow)).then(|| paths.collect())
        }
        _ => None,
    }
}

/// Arguments as getopt reads them.
struct GetoptArguments<'a> {
    flags: Vec<(&'a str, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> GetoptArguments<'a> {
    /// `short` and `long` list the flags that take a value.
    fn split(arguments: &'a [String], short: &str, long: &str) -> Self {
        let (mut flags, mut operands) = (Vec::new(), Vec::new());
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(&mut words);
            } else if let Some(name) = word.strip_prefix("--") {
                let takes_value = long.split(' ').any(|known| known == name);
                let value = if takes_value { words.next() } else { None };
                flags.push(
                    name.split_once('=')
                        .unwrap_or((name, value.unwrap_or_default())),
                );
            } else if let Some(letters) =
                word.strip_prefix('-').filter(|letters| !letters.is_empty())
            {
                for (at, letter) in letters.char_indices() {
                    let (name, rest) = letters[at..].split_at(letter.len_utf8());
                    if short.contains(letter) {
                        flags.push((
                            name,
                            if rest.is_empty() {
                                words.next().unwrap_or_default()
                            } else {
                                rest
                            },
                        ));
                        break;
                    }
                    flags.push((name, ""));
                }
            } else {
                operands.push(word);
            }
        }
        Self { flags, operands }
    }

    fn has(&self, names: &[&str]) -> bool {
        self.flags.iter().any(|(name, _)| names.contains(name))
    }
}

/// A path with its `.`, `..` and doubled slashes worked out, if the text tells where it is.
fn absolute(path: &str, folder: Option<&str>) -> Option<String> {
    let base = if path.starts_with('/') {
        ""
    } else {
        folder.filter(|_| !path.starts_with(['~', UNKNOWN]))?
    };
    if base.len() > MAX_FOLDER {
        return None;
    }
    let mut names = Vec::new();
    for name in base.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    Some(format!("/{}", names.join("/")))
}

fn costly(path: &str) -> Option<&'static str> {
    match path {
        "/" | "/*" | "/**" => Some("/"),
        // These stand in for files, as in `grep -r x . /dev/null`.
        "/dev/null" | "/dev/stdin" => None,
        _ => ["/proc", "/sys", "/dev"].into_iter().find(|root| {
            path.strip_prefix(root)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        }),
    }
}
