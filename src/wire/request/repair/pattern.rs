//! Which of a schema's regular expressions DeepSeek accepts. It takes less than JavaScript does.

use std::fmt::Write;

use jsonschema_regex::to_rust_regex;

/// A longer pattern is left out unread.
const MAX_PATTERN: usize = 4 << 10;

/// A pattern with the same meaning that DeepSeek accepts, if one is known.
pub(super) fn accepted_form(pattern: &str) -> Option<String> {
    if pattern.len() > MAX_PATTERN {
        return None;
    }
    let (respelled, plain) = respell(pattern);
    // These are the parsers of DeepSeek's converter. Compiling as well would cost far more.
    fancy_regex::Expr::parse_tree(&to_rust_regex(&respelled).ok()?).ok()?;
    regex_syntax::parse(&to_rust_regex(&plain).ok()?).ok()?;
    // `plain` has no look-arounds or references, so only a strict ECMA parse can validate those.
    (plain == respelled || jsonschema_regex::is_valid_ecma_regex(&respelled)).then_some(respelled)
}

/// Writes `\0` as `\x00`, and a `[` in a class as `\[`. The second text is the same without its
/// look-arounds and references, which DeepSeek takes and `regex_syntax` can't read past.
fn respell(pattern: &str) -> (String, String) {
    let (mut respelled, mut plain) = (String::new(), String::new());
    let (mut rest, mut is_in_class) = (pattern, false);
    while let Some(letter) = rest.chars().next() {
        let mut looks = ["(?=", "(?!", "(?<=", "(?<!"].into_iter();
        let look = looks.find(|look| !is_in_class && rest.starts_with(look));
        let escaped = rest
            .strip_prefix('\\')
            .and_then(|after| after.chars().next());
        let mut length = letter.len_utf8() + escaped.map_or(0, char::len_utf8);
        let start = respelled.len();
        let mut stand_in = None;
        match (letter, escaped, look) {
            (_, _, Some(look)) => {
                length = look.len();
                respelled.push_str(look);
                stand_in = Some("(?:");
            }
            (_, Some('0'), _) => {
                let digits = rest[2..]
                    .chars()
                    .take(2)
                    .map_while(|digit| digit.to_digit(8));
                length += digits.clone().count();
                let code = digits.fold(0, |code, digit| code * 8 + digit);
                let _infallible = write!(respelled, r"\x{code:02x}");
            }
            (_, Some('1'..='9' | 'k'), _) if !is_in_class => {
                respelled.push_str(&rest[..length]);
                stand_in = Some("x");
            }
            ('[', _, _) if is_in_class => respelled.push_str(r"\["),
            _ => {
                is_in_class = letter == '[' || (is_in_class && letter != ']');
                respelled.push_str(&rest[..length]);
            }
        }
        plain.push_str(stand_in.unwrap_or(&respelled[start..]));
        rest = &rest[length..];
    }
    (respelled, plain)
}
