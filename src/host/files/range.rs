//! The arguments by which a read tool takes a range of lines.

use crate::{
    host::{
        schema::{Argument, Schema},
        words::says,
    },
    minimal::editor::Lines,
};

/// How many lines are asked for where a tool requires an end, and the model gave none.
const PAGE: u64 = 2000;

#[derive(Clone, Debug)]
pub(super) enum Range {
    /// One argument, as Minimal's editor has.
    Pair(String),
    Apart {
        start: String,
        first_line: u64,
        end: End,
        is_required: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) enum End {
    Count(String),
    Last(String),
    Open,
}

impl Range {
    /// `first_line` is what the tool was seen to call a file's first line, if it has been run.
    pub(super) fn find(schema: &Schema<'_>, about: &str, first_line: Option<u64>) -> Option<Self> {
        if let Some(pair) = schema.like("viewrange").filter(|it| it.takes("array")) {
            return Some(Self::Pair(pair.name.clone()));
        }
        let find = |names| schema.like(names).filter(|it| counts_lines(it));
        let start = find("offset lineoffset startline fromline firstline linestart start")?;
        let count = find("limit nlines numlines maxlines linecount count");
        let last = find("endline toline lastline lineend end");
        Some(Self::Apart {
            start: start.name.clone(),
            first_line: first_line.unwrap_or_else(|| guess_first_line(start, about)),
            is_required: [Some(start), count, last]
                .iter()
                .flatten()
                .any(|it| it.must_be_given()),
            end: match (count, last) {
                (Some(count), _) => End::Count(count.name.clone()),
                (None, Some(last)) => End::Last(last.name.clone()),
                (None, None) => End::Open,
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
            (End::Count(name), Some(last)) => {
                given.push((name, (last - lines.first + 1).to_string()))
            }
            // Where lines count from 0 this may be one too many, and is never one too few.
            (End::Last(name), Some(last)) => given.push((name, last.to_string())),
            (End::Open, _) | (_, None) => {}
        }
        given
    }
}

fn counts_lines(argument: &Argument<'_>) -> bool {
    let description = argument.description();
    let counts_bytes = says(&description, &["byte", "character"]) && !says(&description, &["line"]);
    (argument.takes("integer") || argument.takes("number")) && !counts_bytes
}

/// The argument's own words go before its default and the tool's.
fn guess_first_line(start: &Argument<'_>, about: &str) -> u64 {
    let from_zero = ["0-based", "0-indexed", "zero-based", "zero-indexed"];
    let own = start.description();
    if says(&own, &["1-based", "1-indexed", "one-based", "one-indexed"]) {
        return 1;
    }
    u64::from(!(says(&own, &from_zero) || start.default() == Some("0") || says(about, &from_zero)))
}
