//! Whether a call only looks, and so may run before the model has read the caller's rules.
//!
//! A wrong "no" costs one request, and a wrong "yes" breaks a rule. So this is a list of what is
//! allowed, and everything else is a change. `words` splits the command line, and `secrets` knows what
//! must not be read.

mod secrets;
#[cfg(test)]
mod tests;
mod words;

use words::{ShellSyntax, Word};

use crate::{
    ToolCall,
    host::Caller,
    minimal::{self, arguments::unwrapped, editor},
    wire::json::Object,
};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A longer command line is never counted as a look.
const MAX_COMMAND: usize = 4 << 10;

/// Programs that can't write or run anything, whatever their options, and print no file's content.
const LISTERS: &str = "basename cd df dirname du echo id ls nproc pwd readlink realpath stat true \
    type uname wc which whoami";
/// Programs that can't write or run anything, but do print a file's content.
const READERS: &str = "cat cmp cut egrep fgrep grep head nl tac tr";

/// The options that a program may have: the letters of the short ones, and the long ones' names.
struct AllowedOptions(&'static str, &'static str);

const DIFF: AllowedOptions = AllowedOptions("bquw", "brief unified");
const FILE: AllowedOptions = AllowedOptions("bi", "brief mime mime-type");
const SORT: AllowedOptions = AllowedOptions("bdfghknrstuV", "numeric-sort reverse unique");
const TAIL: AllowedOptions = AllowedOptions("cnqv", "bytes lines");
const TREE: AllowedOptions = AllowedOptions("adfhipsCFILP", "dirsfirst gitignore noreport prune");
const RG: AllowedOptions = AllowedOptions(
    "cefgilmnostuvwxABCEFHILNST",
    "color context count files files-with-matches fixed-strings glob heading hidden iglob \
     ignore-case line-number max-count max-depth no-heading no-ignore smart-case sort type type-not word-regexp",
);
const GIT: AllowedOptions = AllowedOptions(
    "abcdeilnprsuwABCEFLMSU",
    "abbrev-commit abbrev-ref all always author branch cached check color date decorate exclude-standard \
     follow format graph grep is-inside-work-tree max-count name-only name-status no-color no-decorate \
     no-merges numstat oneline others patch porcelain pretty reverse short shortstat show-toplevel \
     since staged stat summary tags unified untracked-files until",
);
const GIT_READERS: &str = "blame describe diff grep log ls-files ls-tree rev-parse show status";
/// Git subcommands that only list, as long as they have no arguments but these.
const GIT_LISTS: [(&str, &str); 3] = [
    (
        "branch",
        "-a -r -v -vv -av -avv --all --list --show-current",
    ),
    ("remote", "-v"),
    ("tag", "-l --list"),
];
const FIND: &str = "-a -and -empty -iname -ipath -iregex -L -maxdepth -mindepth -mmin -mtime -name \
    -newer -not -o -or -path -print -print0 -printf -prune -regex -size -type";

const CMDLETS: &str = "cat cd dir echo format-list format-table gc gci get-childitem get-command \
    get-content get-item get-location ls measure-object out-string pwd resolve-path select \
    select-object select-string set-location sls sort-object test-path type write-host write-output";
const CMDLET_PARAMETERS: &str = "autosize casesensitive context depth descending directory encoding \
    erroraction exclude expandproperty file filter first force head include last line literalpath \
    name path pattern property raw recurse simplematch skip tail totalcount";

/// The test for the calls of this caller's bootstrap reply.
pub(super) fn test_for(caller: &Caller<'_, '_>) -> fn(&ToolCall) -> bool {
    if caller
        .shell
        .as_ref()
        .is_ok_and(|shell| shell.is_powershell())
    {
        |call| is_look(call, ShellSyntax::PowerShell).unwrap_or(false)
    } else {
        |call| is_look(call, ShellSyntax::Posix).unwrap_or(false)
    }
}

fn is_look(call: &ToolCall, syntax: ShellSyntax) -> Option<bool> {
    let arguments = unwrapped(call.arguments());
    let members = Object::parse(&arguments)?;
    let keys = members.members.iter().map(|member| member.key.text());
    let mut keys: Vec<_> = keys.collect::<Option<_>>()?;
    keys.sort();
    // JSON parsers disagree on which of two duplicate keys counts.
    if keys.windows(2).any(|pair| pair[0] == pair[1]) {
        return None;
    }
    match (call.name(), syntax) {
        (minimal::EDITOR, ShellSyntax::Posix) => {
            let editor::Call { path, command } = editor::Call::parse(&arguments).ok()?;
            Some(matches!(command, editor::Command::View { .. }) && !secrets::is_named_by(&path))
        }
        (minimal::SHELL, ShellSyntax::Posix) | (minimal::POWERSHELL, ShellSyntax::PowerShell) => {
            // The caller's shell gets the other arguments too, and one may lift its sandbox.
            let is_plain = keys
                .iter()
                .all(|key| is_among(key, "command description timeout"));
            Some(is_plain && line_looks(&members.text(minimal::COMMAND)?, syntax))
        }
        _ => None,
    }
}

fn line_looks(line: &str, syntax: ShellSyntax) -> bool {
    if line.len() > MAX_COMMAND {
        return false;
    }
    let commands = words::split(line, syntax).unwrap_or_default();
    !commands.is_empty() && commands.iter().all(|words| command_looks(words, syntax))
}

fn command_looks(words: &[Word], syntax: ShellSyntax) -> bool {
    let Some((program, words)) = words.split_first() else {
        return false;
    };
    let program = program.text.as_str();
    let arguments: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    if secrets::may_be_shown(program, words, syntax) {
        return false;
    }
    if syntax == ShellSyntax::PowerShell && !is_among(program, "git rg") {
        return cmdlet_looks(program, &arguments);
    }
    if is_among(program, LISTERS) || is_among(program, READERS) {
        return true;
    }
    // A wildcard may expand to a file name that starts with `-`, and so act as an option.
    let may_become_option =
        |word: &Word| word.has_wildcard && word.text.starts_with(['*', '?', '[', '-']);
    !words.iter().any(may_become_option) && program_looks(program, &arguments)
}

/// Checks the programs that can write or run something when given the wrong option or operand.
fn program_looks(program: &str, arguments: &[&str]) -> bool {
    match (program, arguments) {
        ("command", ["-v", name]) | ("test", ["-d" | "-e" | "-f", name]) => !name.starts_with('-'),
        ("date", []) => true,
        ("diff", _) => DIFF.allow(arguments),
        ("file", _) => FILE.allow(arguments),
        ("find", _) => arguments.iter().all(|word| {
            let is_number = word.starts_with('-')
                && word[1..].starts_with(|first: char| first.is_ascii_digit());
            !word.starts_with('-') || is_number || is_among(word, FIND)
        }),
        ("git", _) => git_looks(arguments),
        // `-v` and `%n` set a variable, and a number may be an expression that runs a command.
        ("printf", ["--", format, ..]) => has_only_strings(format),
        ("printf", [format, ..]) => !format.starts_with('-') && has_only_strings(format),
        ("rg", _) => {
            let is_type = |word: &&str| word.starts_with("-t");
            RG.allow(&Vec::from_iter(
                arguments.iter().copied().filter(|word| !is_type(word)),
            ))
        }
        ("sed", ["-n", script, files @ ..]) => {
            prints_lines(script) && !files.iter().any(|file| file.starts_with('-'))
        }
        ("sort", _) => SORT.allow(arguments),
        ("tail", _) => TAIL.allow(arguments),
        ("tree", _) => TREE.allow(arguments),
        // No operands, since the second one is an output file.
        ("uniq", [] | ["-c" | "-d" | "-u"]) => true,
        ("xargs", ["wc"] | ["wc", "-l"]) => true,
        _ => false,
    }
}

fn has_only_strings(format: &str) -> bool {
    format.split('%').skip(1).all(|rest| rest.starts_with('s'))
}

fn git_looks(mut arguments: &[&str]) -> bool {
    while let ["--no-pager", rest @ ..] | ["-C", _, rest @ ..] = arguments {
        // A wildcard may become two words, of which the second is then the subcommand.
        if arguments[0] == "-C" && arguments[1].contains(WILDCARDS) {
            return false;
        }
        arguments = rest;
    }
    match arguments {
        ["stash" | "worktree", "list"] => true,
        [subcommand, rest @ ..] if is_among(subcommand, GIT_READERS) => GIT.allow(rest),
        [subcommand, rest @ ..] => GIT_LISTS.iter().any(|(name, options)| {
            name == subcommand && rest.iter().all(|word| is_among(word, options))
        }),
        [] => false,
    }
}

/// Whether a sed script is only of the form `1,40p;/from/,$p`.
fn prints_lines(script: &str) -> bool {
    script.split(';').all(|command| {
        let pieces: Vec<_> = command.trim().split('/').collect();
        let outside_patterns: String = pieces.iter().step_by(2).copied().collect();
        let lines = outside_patterns.strip_suffix('p');
        // An escape or a class could hide a slash.
        !command.contains(['\\', '[', '\n'])
            && !pieces.len().is_multiple_of(2)
            && lines
                .is_some_and(|lines| lines.chars().all(|letter| "0123456789,$".contains(letter)))
    })
}

fn cmdlet_looks(cmdlet: &str, arguments: &[&str]) -> bool {
    let is_allowed = |argument: &&str| {
        let parameter = argument
            .strip_prefix('-')
            .filter(|name| name.starts_with(char::is_alphabetic));
        parameter.is_none_or(|name| is_among(&name.to_lowercase(), CMDLET_PARAMETERS))
    };
    is_among(&cmdlet.to_lowercase(), CMDLETS) && arguments.iter().all(is_allowed)
}

impl AllowedOptions {
    /// Whether every option is allowed. In `-xVALUE`, the value's letters are checked as options
    /// too.
    fn allow(&self, arguments: &[&str]) -> bool {
        let Self(letters, names) = self;
        arguments.iter().all(|word| {
            if let Some(long) = word.strip_prefix("--") {
                long.is_empty() || is_among(long.split('=').next().unwrap_or(long), names)
            } else if let Some(short) = word.strip_prefix('-') {
                short
                    .chars()
                    .all(|letter| !letter.is_alphabetic() || letters.contains(letter))
            } else {
                true
            }
        })
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
