//! Matching and writing text whose LF stands for whichever line end the file has there.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};

/// Enough to show the model where its text repeats.
const MAX_MATCHES: usize = 10;

pub(super) fn find_exact(body: &str, text: &str) -> Vec<Range<usize>> {
    let starts = memmem::find_iter(body.as_bytes(), text).take(MAX_MATCHES);
    starts.map(|at| at..at + text.len()).collect()
}

/// Where `text` is in `body`, with LF and CRLF alike.
pub(super) fn find(body: &str, text: &str) -> Vec<Range<usize>> {
    if !text.contains('\n') || memchr(b'\r', body.as_bytes()).is_none() {
        return find_exact(body, text);
    }
    let in_body = |offset: usize| {
        let pairs = memmem::find_iter(body.as_bytes(), "\r\n").enumerate();
        offset
            + pairs
                .take_while(|(dropped, at)| at - dropped < offset)
                .count()
    };
    let spans = find_exact(&body.replace("\r\n", "\n"), &text.replace("\r\n", "\n"));
    spans
        .iter()
        .map(|span| in_body(span.start)..in_body(span.end))
        .collect()
}

/// The end of the line that holds `offset`, or of the line before if it has none.
pub(super) fn at(body: &str, offset: usize) -> &'static str {
    let bytes = body.as_bytes();
    let next = memchr(b'\n', &bytes[offset..]).map(|at| offset + at);
    next.or_else(|| memrchr(b'\n', bytes))
        .map_or("\n", |at| ending(body, at))
}

/// `text`, with each bare LF written as the line end in the same place of `replaced`. Further ones
/// repeat the last, or are `otherwise` if `replaced` has none.
pub(super) fn fit(text: &str, replaced: &str, otherwise: &'static str) -> String {
    let mut ends = memchr_iter(b'\n', replaced.as_bytes()).map(|at| ending(replaced, at));
    let mut end = otherwise;
    let mut fitted = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        end = ends.next().unwrap_or(end);
        match line.strip_suffix('\n') {
            Some(content) if !content.ends_with('\r') => fitted.extend([content, end]),
            _ => fitted.push_str(line),
        }
    }
    fitted
}

fn ending(text: &str, line_feed: usize) -> &'static str {
    if text[..line_feed].ends_with('\r') {
        "\r\n"
    } else {
        "\n"
    }
}
