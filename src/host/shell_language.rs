//! Which language a host's shell speaks, by what the host says of it.

use super::{
    profile::Profile,
    words::{self, any_among, is_among},
};
use crate::wire::request::{Item, ItemKind, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ShellLanguage {
    Posix,
    PowerShell,
    Cmd,
}

impl ShellLanguage {
    /// From a shell's name or path, such as `pwsh` or `C:\Windows\cmd.exe`, and any remark after it.
    fn named(shell: &str) -> Option<Self> {
        let program = shell.split(['(', ',']).next()?.rsplit(['/', '\\']).next()?;
        let words = words::of_text(program);
        let all = [
            ("powershell pwsh", Self::PowerShell),
            ("cmd", Self::Cmd),
            ("bash sh zsh dash", Self::Posix),
        ];
        let (_, dialect) = all
            .into_iter()
            .find(|(names, _)| any_among(&words, names))?;
        Some(dialect)
    }

    /// What the host says outside its tools: `<shell>` in its environment's block, or a line of its
    /// prompt such as `ShellTool: PowerShell`.
    pub(super) fn stated(request: &Request<'_>, profile: &Profile) -> Option<Self> {
        let users = request
            .opening()
            .iter()
            .filter(|item| item.kind == ItemKind::UserText);
        let texts: Vec<_> = users.flat_map(Item::texts).collect();
        let system = texts
            .iter()
            .find_map(|text| Some(text.rsplit_once(profile.cmd_system_tag?)?.1));
        if system.is_some_and(|system| system.trim_start().starts_with("Windows")) {
            return Some(Self::Cmd);
        }
        let mut environments = texts
            .iter()
            .filter(|text| text.trim_start().starts_with("<environment"));
        let tagged =
            environments.find_map(|text| text.split_once("<shell>")?.1.split_once("</shell>"));
        if let Some((shell, _)) = tagged {
            return Self::named(shell);
        }
        let prompt = request.prompt();
        prompt
            .iter()
            .flat_map(|text| text.lines())
            .find_map(|line| {
                let line = line.trim_start_matches([' ', '-', '*']);
                Self::named(
                    line.strip_prefix("Default ")
                        .unwrap_or(line)
                        .strip_prefix("Shell: ")?,
                )
            })
    }

    /// What the first sentence of a tool's description says that it runs, on every system.
    pub(super) fn described(description: &str) -> Option<Self> {
        let sentence = description
            .trim_start()
            .split('\n')
            .next()?
            .split(". ")
            .next()?;
        let sentence = with_one_word_names(sentence);
        if words::says(&sentence, &["on windows", "unix", "linux", "macos"]) {
            return None;
        }
        let all = [
            (POWERSHELL, Self::PowerShell),
            (CMD, Self::Cmd),
            ("bash zsh posix", Self::Posix),
        ];
        let mut named = all
            .into_iter()
            .filter(|(names, _)| affirms(&sentence, names));
        let (_, dialect) = named.next()?;
        named.next().is_none().then_some(dialect)
    }
}

const POWERSHELL: &str = "powershell pwsh";
const CMD: &str = "cmdexe";

/// Whether a text mentions PowerShell or cmd.exe, other than to say that it is not that.
pub(super) fn mentions_windows_shell(text: &str) -> bool {
    let text = with_one_word_names(text);
    words::says(&text, &["powershell", "pwsh", CMD])
        && (affirms(&text, POWERSHELL) || affirms(&text, CMD))
}

fn with_one_word_names(text: &str) -> String {
    let text = text.to_ascii_lowercase().replace("cmd.exe", CMD);
    text.replace("windows command prompt", CMD)
}

/// Whether a text has one of these names, other than in a denial.
fn affirms(text: &str, names: &str) -> bool {
    const BETWEEN: &str =
        "or and a the use using run in windows of than cmd cmdexe powershell pwsh bash";
    // The `t` is that of "isn't" and "don't".
    const DENIALS: &str = "not t no nor never neither instead rather unlike avoid";
    const FAILURES: [&str; 5] = [
        "not supported",
        "unsupported",
        "not work",
        "n't work",
        "not available",
    ];
    let is_named = |word: &str| names.split(' ').any(|name| word.contains(name));
    text.split(['.', ';', ':', '\n']).any(|clause| {
        let words = words::of_text(clause);
        let opens_with_shell = words
            .first()
            .is_some_and(|word| is_among(word, "powershell pwsh cmdexe"));
        if opens_with_shell && words::says(clause, &FAILURES) {
            return false;
        }
        let mut is_denied = false;
        words.iter().any(|word| {
            let is_affirmed = is_named(word) && !is_denied;
            is_denied = is_among(word, DENIALS) || (is_denied && is_among(word, BETWEEN));
            is_affirmed
        })
    })
}
