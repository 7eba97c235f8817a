//! What a tool's name and description say of the commands that it runs.

use super::words::{self, all_among, any_among, is_among};

/// All that a shell's name may be made of. `run_sql_command` and `kill_shell` have other words.
const NAME_WORDS: &str = "bash sh zsh powershell pwsh power shell terminal command commands cmd exec execute run \
                          in local system cli line script tool session sandbox";
const SHELL_WORDS: &str = "bash sh zsh powershell pwsh shell terminal posix pty";
/// Things that take commands, and are not the user's machine.
const OTHER_KINDS: &str = "redis mongo mongodb database debugger gdb lldb adb remote repl python \
                           ipython slash vscode palette minecraft rcon kubectl kubernetes aws fish";
/// What may come before "command" without saying that it is of another kind.
const PLAIN_WORDS: &str = "a an the any one more this that of single given specified provided supplied \
                           requested arbitrary run runs execute executes exec new system os linux unix \
                           local background multiple several exact full interactive project";
/// Where a command of the shell's runs.
const PLACES: &str = "workspace directory folder project repository system machine computer sandbox \
                      environment host background session subprocess process user";

/// What a tool's name suggests that it runs, from the surest sign of a shell to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameHint {
    Bash,
    PowerShell,
    Shell,
    /// It runs commands, of a kind that it leaves open.
    Command,
    /// It runs something.
    Run,
}

impl NameHint {
    pub(super) fn of(words: &[String]) -> Option<Self> {
        if !all_among(words, NAME_WORDS) {
            return None;
        }
        if words.windows(2).any(|pair| pair == ["power", "shell"]) {
            return Some(Self::PowerShell);
        }
        if any_among(words, "power") {
            return None;
        }
        let kinds = [
            ("powershell pwsh", Self::PowerShell),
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

    /// `descriptions` are the tool's and its argument's. Their openings say what it is.
    pub(super) fn runs_shell_commands(self, descriptions: &[String; 2]) -> bool {
        let [tool, argument] = descriptions.each_ref().map(|text| opening(text));
        let both = [&tool[..], &argument[..]].concat();
        let says_shell_command = both.windows(2).any(|pair| {
            is_among(&pair[0], "bash powershell shell") && is_among(&pair[1], "command commands")
        });
        let denies_shell = both
            .windows(3)
            .any(|words| words == ["without", "a", "shell"]);
        let is_other = |word: &String| word.contains("sql") || is_among(word, OTHER_KINDS);
        if denies_shell || (both.iter().any(is_other) && !(self.says_shell() && says_shell_command))
        {
            return false;
        }
        if self.says_shell() || any_among(&both, SHELL_WORDS) {
            return true;
        }
        // A description may be terse, or in another language.
        let speaks_of_commands = self == Self::Command || any_among(&tool, "command commands");
        speaks_of_commands && !names_kind(&tool) && !names_kind(&argument) && !names_place(&tool)
    }
}

/// The words of a text's first sentence, up to any examples.
fn opening(text: &str) -> Vec<String> {
    let ends = [
        "\n",
        ". ",
        "(",
        "such as",
        "e.g",
        "for example",
        "including",
        " like ",
    ];
    let sentence = ends.iter().fold(text.trim_start(), |text, end| {
        text.split_once(end).map_or(text, |(before, _)| before)
    });
    let mut words = words::of_text(sentence);
    // "A git CLI command" is a git command.
    words.retain(|word| word != "cli");
    words
}

/// As in "a git command".
fn names_kind(words: &[String]) -> bool {
    let mut pairs = words.windows(2);
    pairs.any(|pair| is_among(&pair[1], "command commands") && !is_among(&pair[0], PLAIN_WORDS))
}

/// As in "a command in the game's console".
fn names_place(words: &[String]) -> bool {
    let place = words.windows(2).position(|pair| {
        is_among(&pair[0], "command commands")
            && is_among(&pair[1], "in inside on against via over")
    });
    place.is_some_and(|at| !any_among(&words[at..], PLACES))
}
