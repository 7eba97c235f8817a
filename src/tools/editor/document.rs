//! A text file in memory, and the edits to it. Every error is a sentence for the model.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem};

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
        let mut line_ends = memchr_iter(b'\n', &bytes).peekable();
        let is_crlf =
            line_ends.peek().is_some() && line_ends.all(|at| bytes[..at].ends_with(b"\r"));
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

    fn line_end(&self) -> &'static str {
        if self.is_crlf { "\r\n" } else { "\n" }
    }

    /// A final line end is followed by one empty line, as DeepSeek Harness counts.
    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.body().split(self.line_end())
    }

    pub(super) fn line_count(&self) -> usize {
        self.line_at(self.body().len())
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + memchr_iter(b'\n', &self.body().as_bytes()[..offset]).count()
    }

    fn with_line_ends<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n").into()
        } else {
            text.into()
        }
    }

    pub(super) fn replace(&mut self, old: &str, new: &str) -> Result<(), String> {
        let (old, new) = (self.with_line_ends(old), self.with_line_ends(new));
        let matches: Vec<_> = memmem::find_iter(self.body().as_bytes(), old.as_bytes())
            .take(10)
            .collect();
        match matches[..] {
            [at] if self.is_crlf && old.ends_with('\r') && self.body()[at + old.len()..].starts_with('\n') => {
                Err("`old_str` ends inside a CRLF line end. Leave the \\r out.".into())
            }
            [at] => {
                let at = self.start + at;
                self.text.replace_range(at..at + old.len(), &new);
                Ok(())
            }
            [] if !self.is_crlf && self.text.contains("\r\n") => Err(
                "`old_str` was not found. The file mixes LF and CRLF, so include each \\r or replace within one line.".into(),
            ),
            [] => Err("`old_str` was not found. Use `view`, and copy the text exactly, white space too.".into()),
            _ => {
                let mut lines: Vec<_> = matches.iter().map(|&at| self.line_at(at).to_string()).collect();
                lines.dedup();
                Err(format!(
                    "`old_str` appears more than once (see lines {}). Add the text around it to make it unique.",
                    lines.join(", ")
                ))
            }
        }
    }

    pub(super) fn insert(&mut self, after: usize, text: &str) -> Result<(), String> {
        let (text, line_end, count) = (
            self.with_line_ends(text),
            self.line_end(),
            self.line_count(),
        );
        if after > count {
            return Err(format!(
                "`insert_line` is past the end. Give a line from 0 to {count}."
            ));
        }
        let next_starts = memchr_iter(b'\n', self.body().as_bytes()).map(|at| at + 1);
        let next_start = std::iter::once(0).chain(next_starts).nth(after);
        match next_start {
            Some(at) => self
                .text
                .insert_str(self.start + at, &format!("{text}{line_end}")),
            None => self.text.extend([line_end, &text]),
        }
        Ok(())
    }
}
