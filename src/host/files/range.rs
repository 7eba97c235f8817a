//! The arguments by which a read tool takes a range of lines.

use crate::{
    host::{
        schema::{Argument, ToolSchema},
        words::says,
    },
    minimal::editor::Lines,
};

/// How many lines are asked for where a tool requires an end, and the model gave none.
const PAGE: u64 = 2000;

#[derive(Clone, Debug)]
pub(super) enum LineRange {
    /// One argument, as Minimal's editor has.
    Pair(String),
    Apart {
        start: String,
        first_line: u64,
        end: RangeEnd,
        is_required: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) enum RangeEnd {
    Count(String),
    Last(String),
    Open,
}

impl LineRange {
    /// `first_line` is the number of a file's first line (0 or 1), if a profile knows it.
    pub(super) fn find(
        schema: &ToolSchema<'_>,
        about: &str,
        first_line: Option<u64>,
    ) -> Option<Self> {
        if let Some(pair) = schema
            .like("viewrange")
            .filter(|argument| argument.takes("array"))
        {
            return Some(Self::Pair(pair.name.clone()));
        }
        let find = |names| schema.like(names).filter(|argument| counts_lines(argument));
        let start = find("offset lineoffset startline fromline firstline linestart start")?;
        let count = find("limit nlines numlines maxlines linecount count");
        let last = find("endline toline lastline lineend end");
        Some(Self::Apart {
            start: start.name.clone(),
            first_line: first_line.unwrap_or_else(|| guess_first_line(start, about)),
            is_required: [Some(start), count, last]
                .iter()
                .flatten()
                .any(|argument| argument.must_be_given()),
            end: match (count, last) {
                (Some(count), _) => RangeEnd::Count(count.name.clone()),
                (None, Some(last)) => RangeEnd::Last(last.name.clone()),
                (None, None) => RangeEnd::Open,
            },
        })
    }

    /// The names and JSON values that ask for `lines`, or for the whole file.
    pub(super) fn arguments(&self, lines: Option<Lines>) -> Vec<(&str, String)> {
        let (start, first_line, end, lines) = match (self, lines) {
            (Self::Pair(name), Some(Lines { first, last })) => {
                let last = last.map_or("-1".into(), |last| last.to_string());
                return vec![(name, format!("[{first},{last}]"))];
            }
            (Self::Pair(_), None)
            | (
                Self::Apart {
                    is_required: false, ..
                },
                None,
            ) => return Vec::new(),
            (
                Self::Apart {
                    start,
                    first_line,
                    end,
                    is_required,
                },
                lines,
            ) => {
                let first = lines.map_or(1, |lines| lines.first);
                let last = lines.and_then(|lines| lines.last);
                let last = last.or(is_required.then_some(first + PAGE - 1));
                (start, first_line, end, Lines { first, last })
            }
        };
        let mut given = vec![(start.as_str(), (lines.first - 1 + first_line).to_string())];
        match (end, lines.last) {
            (RangeEnd::Count(name), Some(last)) => {
                given.push((name, (last - lines.first + 1).to_string()))
            }
            // Where lines count from 0 this may be one too many, and is never one too few.
            (RangeEnd::Last(name), Some(last)) => given.push((name, last.to_string())),
            (RangeEnd::Open, _) | (_, None) => {}
        }
        given
    }
}

fn counts_lines(argument: &Argument<'_>) -> bool {
    let description = argument.description();
    let counts_bytes = says(&description, &["byte", "character"]) && !says(&description, &["line"]);
    (argument.takes("integer") || argument.takes("number")) && !counts_bytes
}

/// Guesses whether lines count from 0 or 1: by the argument's description, then its default and the
/// tool's description.
fn guess_first_line(start: &Argument<'_>, about: &str) -> u64 {
    let from_zero = ["0-based", "0-indexed", "zero-based", "zero-indexed"];
    let own = start.description();
    if says(&own, &["1-based", "1-indexed", "one-based", "one-indexed"]) {
        return 1;
    }
    u64::from(!(says(&own, &from_zero) || start.default() == Some("0") || says(about, &from_zero)))
}
