//! Splits a command line into commands and words, and gives up on any syntax beyond that.

use std::mem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ShellSyntax {
    Posix,
    PowerShell,
}

#[derive(Debug, Default)]
pub(super) struct Word {
    /// Without its quotes.
    pub(super) text: String,
    /// Whether the shell may replace it with the names of files.
    pub(super) has_wildcard: bool,
}

const SEPARATORS: [&str; 5] = ["&&", "||", "|", ";", "\n"];

impl ShellSyntax {
    /// The redirections that write no file.
    fn redirections(self) -> &'static [&'static str] {
        match self {
            Self::Posix => &[
                "2>&1",
                "2>/dev/null",
                "2> /dev/null",
                ">/dev/null",
                "> /dev/null",
            ],
            Self::PowerShell => &["2>&1", "2>$null", "2> $null"],
        }
    }

    /// PowerShell makes a list of arguments at a comma.
    fn is_blank(self, letter: char) -> bool {
        matches!(letter, ' ' | '\t') || (self == Self::PowerShell && letter == ',')
    }

    fn ends_word(self, rest: &str) -> bool {
        rest.is_empty()
            || rest.starts_with(|letter| self.is_blank(letter))
            || SEPARATORS
                .iter()
                .any(|separator| rest.starts_with(separator))
    }
}

/// Each command's words, or `None` if the line holds anything but plain commands in a row.
pub(super) fn split(line: &str, syntax: ShellSyntax) -> Option<Vec<Vec<Word>>> {
    // PowerShell takes typographic quotes and dashes for the plain ones.
    let is_unclear = |letter: char| {
        let is_odd_space = letter.is_control() || letter.is_whitespace();
        (is_odd_space && !" \t\n".contains(letter)) || ('\u{2010}'..='\u{201f}').contains(&letter)
    };
    if line.contains(is_unclear) {
        return None;
    }
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches(|letter| syntax.is_blank(letter));
        let after = |choices: &[&str]| choices.iter().find_map(|choice| rest.strip_prefix(choice));
        rest = if rest.is_empty() {
            break;
        } else if let Some(after) = after(&SEPARATORS) {
            commands.push(mem::take(&mut words));
            after
        } else if let Some(after) = after(syntax.redirections()) {
            syntax.ends_word(after).then_some(after)?
        } else if let Some(after) = after(&["&>/dev/null", "&> /dev/null"]) {
            // dash reads `&` and `>` apart, and would run any word after them.
            let after = after.trim_start_matches(' ');
            (syntax == ShellSyntax::Posix && syntax.ends_word(after)).then_some(after)?
        } else if let Some(comment) = rest.strip_prefix('#') {
            // An interactive shell may not know comments, so this one must hold no syntax.
            let is_plain = |letter: char| letter.is_alphanumeric() || " .,:-_/".contains(letter);
            let after = comment.trim_start_matches(is_plain);
            (words.is_empty() && (after.is_empty() || after.starts_with('\n'))).then_some(after)?
        } else {
            let (word, after) = read_word(rest, syntax)?;
            words.push(word);
            after
        };
    }
    commands.push(words);
    commands.retain(|words| !words.is_empty());
    Some(commands)
}

fn read_word(mut rest: &str, syntax: ShellSyntax) -> Option<(Word, &str)> {
    let mut word = Word::default();
    while !syntax.ends_word(rest) {
        let letter = rest.chars().next()?;
        rest = &rest[letter.len_utf8()..];
        match letter {
            '\'' | '"' => {
                let (quoted, after) = rest.split_once(letter)?;
                // PowerShell starts a new argument after a quote, and may split one at an inner quote.
                let stands_alone = word.text.is_empty() && syntax.ends_word(after);
                let is_clear =
                    syntax == ShellSyntax::Posix || (stands_alone && !quoted.contains('"'));
                if !is_clear || !is_only_text(quoted, letter) {
                    return None;
                }
                word.text.push_str(quoted);
                rest = after;
            }
            '\\' if syntax == ShellSyntax::Posix => {
                let escaped = rest.chars().next().filter(char::is_ascii_punctuation)?;
                word.text.push(escaped);
                rest = &rest[1..];
            }
            '*' | '?' | '[' | ']' => {
                word.has_wildcard = true;
                word.text.push(letter);
            }
            // A lone `!` is `find`'s "not". Before a word it would be history expansion.
            '!' if word.text.is_empty() && syntax.ends_word(rest) => word.text.push(letter),
            '@' | '%' if syntax == ShellSyntax::PowerShell => return None,
            '-' | '_' | '.' | '/' | '\\' | ':' | '=' | '+' | ',' | '~' | '^' | '@' | '%' => {
                word.text.push(letter);
            }
            _ if letter.is_alphanumeric() => word.text.push(letter),
            _ => return None,
        }
    }
    Some((word, rest))
}

/// Whether every shell takes what is between these quotes as it stands.
fn is_only_text(quoted: &str, quote: char) -> bool {
    // A last backslash may escape the quote, and a last `$` is no variable.
    let may_expand = quoted
        .strip_suffix('$')
        .unwrap_or(quoted)
        .contains(['$', '`', '!']);
    !quoted.ends_with('\\') && !quoted.contains("\\\n") && (quote == '\'' || !may_expand)
}
