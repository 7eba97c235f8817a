//! What an edit tool's definition, as JSON text, says of how it matches.

use crate::host::words::{self, any_among, is_among, says};

/// `has_flag` is whether it has a flag for replacing every match.
pub(super) fn needs_one_match(definition: &str, has_flag: bool) -> bool {
    let says = |phrases| says(definition, phrases);
    let needs_one = says(&[
        "unique",
        "exactly once",
        "exactly one",
        "only once",
        "multiple times",
        "more context",
    ]) && !says(&[
        "need not be unique",
        "not need to be unique",
        "not have to be unique",
    ]);
    let takes_first = says(&["first occurrence", "first match", "first instance"]);
    let takes_all = says(&[
        "all occurrences",
        "every occurrence",
        "all matches",
        "every match",
    ]);
    // If the tool has a replace-all flag, "all occurrences" describes the flag and not the default.
    needs_one && !takes_first && (has_flag || !takes_all) && !says(&["regex", "regular expression"])
}

/// Whether it may apply a text that differs from the file's, other than by spaces at a line's end.
pub(super) fn is_loose(definition: &str) -> bool {
    let definition = definition.replace("\\n", ".");
    let mut clauses = definition.split(['.', ';', ':']).map(words::of_text);
    clauses.any(|clause| {
        let is_about_line_ends =
            any_among(&clause, "trailing end ends") && !any_among(&clause, "leading indentation");
        let overlooks_spaces = affirms(&clause, OVERLOOKS)
            && any_among(&clause, "whitespace space spaces indentation indent")
            && !is_about_line_ends;
        let matches_loosely = affirms(&clause, LOOSELY)
            && any_among(&clause, "match matches matched matching text string");
        overlooks_spaces || matches_loosely || affirms(&clause, "fuzzy fuzzily levenshtein")
    })
}

const LOOSELY: &str = "approximate approximately loose loosely inexact similarity closest";
const OVERLOOKS: &str = "ignore ignores ignored ignoring insensitive insensitively tolerant tolerates \
                         tolerated flexible flexibly lenient normalized normalizes normalised normalises";

/// Whether one of `list` stands in the clause, with no denial just before it.
fn affirms(clause: &[String], list: &str) -> bool {
    clause.iter().enumerate().any(|(at, word)| {
        let before = &clause[at.saturating_sub(2)..at];
        // The `t` is that of "doesn't".
        is_among(word, list) && !any_among(before, "no not t never without")
    })
}
