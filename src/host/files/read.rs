//! A tool that reads a file.

use super::PATH;
use crate::{
    host::{
        Tool,
        profile::Reads,
        schema::{Argument, Callee, Schema},
        words::says,
    },
    minimal::editor::Lines,
    wire::{Renamed, json::quote},
};

#[derive(Clone, Debug)]
pub(in crate::host) struct Reading {
    callee: Callee,
    pub(super) path: String,
    range: Option<Range>,
    pub(in crate::host) lists_folders: bool,
}

/// The arguments that take a range.
#[derive(Clone, Debug)]
struct Range {
    start: String,
    first_line: u64,
    end: End,
}

#[derive(Clone, Debug)]
enum End {
    Count(String),
    Last(String),
    Open,
}

impl Reading {
    pub(super) fn new(
        tool: &Tool<'_, '_>,
        path: Option<&String>,
        known: Option<Reads>,
    ) -> Option<Self> {
        let schema = tool.schema();
        let path = schema.text(path, PATH)?;
        let folders = ["file or directory", "file or folder", "file or a directory"];
        Some(Self {
            callee: schema.callee(tool.name(), &[&path]).ok()?,
            range: Range::find(&schema, known.map(|known| known.first_line)),
            lists_folders: known.map_or_else(
                || says(&tool.entry.description(), &folders),
                |known| known.lists_folders,
            ),
            path,
        })
    }

    /// A tool that takes no range shows the whole file.
    pub(in crate::host) fn call(&self, path: &str, lines: Option<Lines>) -> Renamed {
        let mut given = vec![(self.path.as_str(), quote(path))];
        if let Some((range, Lines { first, last })) = self.range.as_ref().zip(lines) {
            given.push((&range.start, (first - 1 + range.first_line).to_string()));
            match (&range.end, last) {
                (End::Count(name), Some(last)) => {
                    given.push((name, (last - first + 1).to_string()))
                }
                // Where lines count from 0 this may be one too many, and is never one too few.
                (End::Last(name), Some(last)) => given.push((name, last.to_string())),
                (End::Open, _) | (_, None) => {}
            }
        }
        self.callee.call(&given, "View a file")
    }
}

impl Range {
    fn find(schema: &Schema<'_>, first_line: Option<u64>) -> Option<Self> {
        let counts_lines = |argument: &&Argument<'_>| {
            let description = argument.description();
            let counts_bytes =
                says(&description, &["byte", "character"]) && !says(&description, &["line"]);
            (argument.takes("integer") || argument.takes("number")) && !counts_bytes
        };
        let find = |names| schema.like(names).filter(counts_lines);
        let start = find("offset lineoffset startline fromline firstline linestart start")?;
        let from_zero = ["0-based", "0-indexed", "zero-based", "zero-indexed"];
        let count = find("limit nlines numlines maxlines linecount count");
        let last = find("endline toline lastline lineend end");
        Some(Self {
            first_line: first_line.unwrap_or(u64::from(!says(&start.description(), &from_zero))),
            start: start.name.clone(),
            end: match (count, last) {
                (Some(count), _) => End::Count(count.name.clone()),
                (None, Some(last)) => End::Last(last.name.clone()),
                (None, None) => End::Open,
            },
        })
    }
}
