//! A text file in memory, and the edits to it. Every error is a sentence for the model.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::line_ends;

pub(super) struct Document {
    text: String,
    /// Where the text begins, after any BOM.
    start: usize,
    /// Whether it has line ends and all are CRLF.
    is_crlf: bool,
}

impl Document {
    pub(super) fn decode(bytes: Vec<u8>) -> Result<Self, String> {
        if memchr(0, &bytes).is_some() {
            return Err(
                "It is binary or UTF-16, and the editor takes UTF-8 text. Use a shell command."
                    .into(),
            );
        }
        let mut ends = memchr_iter(b'\n', &bytes).peekable();
        let is_crlf = ends.peek().is_some() && ends.all(|at| bytes[..at].ends_with(b"\r"));
        let text = String::from_utf8(bytes).map_err(|error| {
            let at = error.utf8_error().valid_up_to();
            format!("It is not UTF-8 (at byte {at}), so the editor could damage it. Use a shell command.")
        })?;
        Ok(Self {
            start: text.len() - text.strip_prefix('\u{feff}').unwrap_or(&text).len(),
            text,
            is_crlf,
        })
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.text.into_bytes()
    }

    fn body(&self) -> &str {
        &self.text[self.start..]
    }

    /// A final line end is followed by one empty line, as DeepSeek Harness counts.
    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        let body = self.body();
        body.lines()
            .chain((body.is_empty() || body.ends_with('\n')).then_some(""))
    }

    pub(super) fn line_count(&self) -> usize {
        self.line_at(self.body().len())
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + memchr_iter(b'\n', &self.body().as_bytes()[..offset]).count()
    }

    pub(super) fn replace(&mut self, old: &str, new: &str) -> Result<(), String> {
        let body = self.body();
        // Outside an all-CRLF file, a call that spells out its line ends is taken at its word.
        if !self.is_crlf && old.contains('\r') && body.contains(old) {
            let span = self.only_match(line_ends::find_exact(body, old))?;
            self.splice(span, new);
            return Ok(());
        }
        let span = self.only_match(line_ends::find(body, old))?;
        if body[..span.end].ends_with('\r') && body[span.end..].starts_with('\n') {
            return Err("`old_str` ends inside a CRLF line end. Leave the \\r out.".into());
        }
        let new = line_ends::fit(new, &body[span.clone()], line_ends::at(body, span.end));
        self.splice(span, &new);
        Ok(())
    }

    fn splice(&mut self, span: Range<usize>, text: &str) {
        self.text
            .replace_range(self.start + span.start..self.start + span.end, text);
    }

    fn only_match(&self, matches: Vec<Range<usize>>) -> Result<Range<usize>, String> {
        match &matches[..] {
            [span] => Ok(span.clone()),
            [] => Err(
                "`old_str` was not found. Use `view`, and copy the text exactly, white space too."
                    .into(),
            ),
            _ => {
                let mut lines: Vec<_> = matches
                    .iter()
                    .map(|span| self.line_at(span.start).to_string())
                    .collect();
                lines.dedup();
                Err(format!(
                    "`old_str` appears more than once (see lines {}). Add the text around it to make it unique.",
                    lines.join(", ")
                ))
            }
        }
    }

    pub(super) fn insert(&mut self, after: usize, text: &str) -> Result<(), String> {
        let count = self.line_count();
        if after > count {
            return Err(format!(
                "`insert_line` is past the end. Give a line from 0 to {count}."
            ));
        }
        let next_starts = memchr_iter(b'\n', self.body().as_bytes()).map(|at| at + 1);
        let next_start = std::iter::once(0).chain(next_starts).nth(after);
        let at = next_start.unwrap_or(self.body().len());
        let line_end = line_ends::at(self.body(), at.saturating_sub(1));
        let text = line_ends::fit(text, "", line_end);
        let lines = match next_start {
            Some(_) => [&text, line_end],
            None => [line_end, &text],
        };
        self.splice(at..at, &lines.concat());
        Ok(())
    }
}
