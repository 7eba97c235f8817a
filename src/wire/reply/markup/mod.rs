//! Finds a tool call that the model wrote out as text.
//!
//! DeepSeek's models write calls as tags such as `<｜DSML｜invoke name="bash">`, which the server
//! should parse. A text has leaked a call if it *ends* in such tags, outside Markdown code and
//! quotations. A text that goes on after the tags, or quotes them, is an ordinary answer. Leaked
//! markup is only detected, and never turned into a call. `tag` parses a single tag.

mod tag;

use std::ops::Range;

use pulldown_cmark::{Event, Parser};
use serde::Deserialize;
use tag::{MAX_TAG, Tag};

/// A reply's reasoning or its text, as far as it has come.
#[derive(Debug, Default)]
pub(super) struct Prose {
    text: String,
    /// Every tag before this position is known to be quoted as code.
    cleared: usize,
    /// Whether a tag after that position may be outside code.
    has_tag: bool,
    ends_in_part_of_tag: bool,
    /// The length at which to ask the Markdown parser again. It grows, to keep the cost linear.
    next_check: usize,
}

impl Prose {
    pub(super) fn push(&mut self, piece: &str) {
        let from = self.cleared.max(self.text.len().saturating_sub(MAX_TAG));
        let is_of_tag = self.ends_in_part_of_tag || piece.contains('<');
        self.text.push_str(piece);
        if is_of_tag {
            self.ends_in_part_of_tag = false;
            for tag in Tag::find_all(&self.text, from) {
                self.has_tag |= tag.is_whole;
                self.ends_in_part_of_tag = !tag.is_whole;
            }
        }
        if self.has_tag && !self.ends_in_part_of_tag && self.text.len() >= self.next_check {
            let code = CodeSpans::of(&self.text);
            if Tag::find_all(&self.text, self.cleared).all(|tag| code.holds(tag.span.start)) {
                (self.has_tag, self.cleared) = (false, self.text.len());
            }
            self.next_check = self.text.len() + self.text.len() / 16;
        }
    }

    /// Whether the text has a tag, or the start of one, that may turn out to be a leaked call.
    pub(super) fn is_suspect(&self) -> bool {
        self.has_tag || self.ends_in_part_of_tag
    }

    pub(super) fn ends_in_call(&self, tools: &[String]) -> bool {
        ends_in_call(&self.text, tools)
    }

    /// Like `ends_in_call`, but the call must end in a closing tag.
    pub(super) fn ends_in_closed_call(&self, tools: &[String]) -> bool {
        let last = Tag::find_all(&self.text, self.cleared).last();
        last.is_some_and(|tag| tag.is_closing) && self.ends_in_call(tools)
    }
}

/// Whether a complete text ends in a leaked call. Without the `DSML` mark, the call must name one
/// of `tools`.
pub(crate) fn ends_in_call(text: &str, tools: &[String]) -> bool {
    let text = text
        .trim_end()
        .trim_end_matches("<｜end▁of▁sentence｜>")
        .trim_end_matches("</think>")
        .trim_end();
    // The form of DeepSeek's older models.
    if text.ends_with("▁end｜>") && text.contains("<｜tool▁call") {
        return !CodeSpans::of(text).holds(text.len() - 1);
    }
    let mut tags: Vec<_> = Tag::find_all(text, 0).collect();
    let unfinished = tags.pop_if(|tag| !tag.is_whole && (!tag.is_marked || tag.element.is_empty()));
    let end = unfinished.map_or(text.len(), |tag| tag.span.start);
    let Some((last, earlier)) = tags.split_last() else {
        return false;
    };
    let call = tags.iter().rfind(|tag| tag.opens_call());
    let is_of_tool = |call: &Tag<'_>| {
        let name = call.name().map(String::from);
        let name = name.or_else(|| name_in_json(&text[call.span.end..]));
        call.is_marked || name.is_some_and(|name| tools.contains(&name))
    };
    if !last.is_marked && !call.is_some_and(is_of_tool) {
        return false;
    }

    let (before, after) = (&text[..last.span.start], text[last.span.end..end].trim());
    let follows_tag = earlier
        .last()
        .is_some_and(|tag| before[tag.span.end..].trim().is_empty());
    // A tag in the middle of a sentence is a mention, not a call.
    let starts_line = |tag| line_before(text, tag).trim().is_empty();
    let stands_apart = starts_line(last) || call.is_some_and(starts_line);
    let is_at_end = if after.is_empty() {
        stands_apart || follows_tag || (last.is_closing && earlier.len() > 1)
    } else if last.opens_parameter() {
        follows_tag && call.is_some() && (stands_apart || earlier.len() > 1)
    } else {
        !last.is_closing && is_json(after)
    };
    // The call's own arguments may open a fence, which then holds its last tag.
    is_at_end && {
        let code = CodeSpans::of(text);
        let is_set_off = |tag| {
            ["    ", "\t", ">"]
                .iter()
                .any(|start| line_before(text, tag).starts_with(start))
        };
        let mut ends = call.into_iter().chain([last]);
        ends.any(|tag| !code.holds(tag.span.start) && !is_set_off(tag))
    }
}

fn line_before<'t>(text: &'t str, tag: &Tag<'_>) -> &'t str {
    text[..tag.span.start]
        .rsplit('\n')
        .next()
        .unwrap_or_default()
}

/// Whether `text` is one JSON object, or the start of one, in a fence or not.
fn is_json(text: &str) -> bool {
    let json = without_opening_fence(text).trim_end_matches('`');
    let parsed = serde_json::from_str::<serde::de::IgnoredAny>(json);
    json.starts_with('{') && parsed.err().is_none_or(|error| error.is_eof())
}

fn name_in_json(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct NamedCall {
        name: String,
    }
    let mut json = serde_json::Deserializer::from_str(without_opening_fence(text));
    Some(NamedCall::deserialize(&mut json).ok()?.name)
}

fn without_opening_fence(text: &str) -> &str {
    let text = text.trim_start().trim_start_matches('`');
    text.trim_start_matches("json").trim_start()
}

/// The parts of a text that Markdown shows as code, in order.
struct CodeSpans(Vec<Range<usize>>);

impl CodeSpans {
    fn of(text: &str) -> Self {
        // Python underlines a traceback with tildes, which read as a fence that is never closed.
        let is_underline = |block: &str| {
            block.trim_start().starts_with("~~~") && !block.trim_end().ends_with("~~~")
        };
        let spans = Parser::new(text).into_offset_iter();
        let code = spans.filter(|(event, span)| match event {
            Event::Code(_) => true,
            Event::Start(pulldown_cmark::Tag::CodeBlock(_)) => !is_underline(&text[span.clone()]),
            _ => false,
        });
        Self(code.map(|(_, span)| span).collect())
    }

    fn holds(&self, position: usize) -> bool {
        let next = self.0.partition_point(|span| span.end <= position);
        self.0
            .get(next)
            .is_some_and(|span| span.contains(&position))
    }
}
