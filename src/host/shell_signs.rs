//! What a tool's name and description say of the commands that it runs.

use super::words::{self, all_among, any_among, is_among};

/// All that a shell's name may be made of. `run_sql_command` and `kill_shell` have other words.
const NAME_WORDS: &str = "bash sh zsh shell terminal command commands cmd exec execute run \
                          in local system cli line script tool";
const SHELL_WORDS: &str = "bash sh zsh shell terminal posix cli pty";
/// Things that take commands, and are not the user's machine.
const OTHER_KINDS: &str = "sql redis mongo mongodb database debugger gdb lldb adb ssh remote repl \
                           ipython browser slash vscode palette minecraft rcon device";
/// What may come before "command" without saying that it is of another kind.
const PLAIN_WORDS: &str = "a an the any one more this that of single given specified provided arbitrary \
                           run runs execute executes exec new system os linux unix local background \
                           multiple several exact full interactive";

/// How much a name says, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Bash,
    Shell,
    /// It runs commands, of a kind that it leaves open.
    Command,
    /// It runs something.
    Run,
}

impl Name {
    pub(super) fn of(words: &[String]) -> Option<Self> {
        if !all_among(words, NAME_WORDS) {
            return None;
        }
        let kinds = [
            ("bash sh zsh", Self::Bash),
            ("shell terminal", Self::Shell),
            ("command commands cmd", Self::Command),
            ("exec execute run", Self::Run),
        ];
        let kind = kinds.into_iter().find(|(list, _)| any_among(words, list));
        kind.map(|(_, name)| name)
    }

    pub(super) fn says_shell(self) -> bool {
        self <= Self::Shell
    }

    /// `descriptions` are the tool's and its argument's. Their first sentences say what it is.
    pub(super) fn runs_shell_commands(self, descriptions: &[String]) -> bool {
        if self == Self::Bash {
            return true;
        }
        let openings = descriptions.iter().map(|text| {
            let line = text.trim_start().lines().next().unwrap_or_default();
            words::of_text(line.split(". ").next().unwrap_or_default())
        });
        let openings: Vec<_> = openings.collect();
        let any_says = |list| openings.iter().any(|words| any_among(words, list));
        if any_says(OTHER_KINDS) {
            return false;
        }
        if self.says_shell() || any_says(SHELL_WORDS) {
            return true;
        }
        let names_kind = |pair: &[String]| {
            is_among(&pair[1], "command commands") && !is_among(&pair[0], PLAIN_WORDS)
        };
        let mut pairs = openings.iter().flat_map(|words| words.windows(2));
        self == Self::Command && !pairs.any(names_kind)
    }
}

/// Whether a text mentions PowerShell or cmd.exe, other than to say that it is not that.
pub(super) fn says_powershell(text: &str) -> bool {
    const BETWEEN: &str = "or and a the use using run in windows of than cmd";
    let text = text.to_ascii_lowercase().replace("cmd.exe", "pwsh");
    if !words::says(&text, &["powershell", "pwsh"]) {
        return false;
    }
    text.split(['.', ';', ':', '\n']).any(|clause| {
        let mut is_denied = false;
        words::of_text(clause).iter().any(|word| {
            if word.contains("powershell") || word.contains("pwsh") {
                return !is_denied;
            }
            // The `t` is that of "isn't" and "don't".
            let denies = is_among(
                word,
                "not t no nor never neither instead rather unlike avoid",
            );
            is_denied = denies || (is_denied && is_among(word, BETWEEN));
            false
        })
    })
}
