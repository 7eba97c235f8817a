//! Names and descriptions as lists of words.

/// A tool's name in lower case, split at punctuation and at capitals.
///
/// A prefix for the agent's own tools is dropped. A server's stays, as it may be anywhere.
pub(super) fn of_name(name: &str) -> Vec<String> {
    let own = match name.split_once("__") {
        Some(("developer" | "functions" | "builtin" | "local", own)) => own,
        _ => name,
    };
    let mut spaced = String::new();
    let mut after_small = false;
    for letter in own.chars() {
        if after_small && letter.is_uppercase() {
            spaced.push(' ');
        }
        after_small = letter.is_lowercase();
        spaced.push(letter);
    }
    of_text(&spaced)
}

pub(super) fn of_text(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// `list` has its words apart by spaces.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(super) fn any_among(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

pub(super) fn all_among(words: &[String], list: &str) -> bool {
    words.iter().all(|word| is_among(word, list))
}

/// Whether a text holds one of these phrases, in any letter case.
pub(super) fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}
