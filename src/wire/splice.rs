//! Edits to JSON text that leave every other byte alone.

use std::{borrow::Cow, ops::Range};

use super::json::Object;

/// Where `part`, a slice of `source`, lies in it.
pub(crate) fn span(source: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    start..start + part.len()
}

/// Edits to one source, applied in a single copy. They must not overlap.
#[derive(Debug)]
pub(crate) struct Splice<'a> {
    source: &'a str,
    edits: Vec<(Range<usize>, Cow<'a, str>)>,
}

impl<'a> Splice<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        Self {
            source,
            edits: Vec::new(),
        }
    }

    pub(crate) fn replace_range(&mut self, range: Range<usize>, with: impl Into<Cow<'a, str>>) {
        let with = with.into();
        if self.source[range.clone()] != with {
            self.edits.push((range, with));
        }
    }

    pub(crate) fn replace(&mut self, part: &str, with: impl Into<Cow<'a, str>>) {
        self.replace_range(span(self.source, part), with);
    }

    pub(crate) fn insert_before(&mut self, part: &str, text: impl Into<Cow<'a, str>>) {
        self.replace(&part[..0], text);
    }

    pub(crate) fn insert_after(&mut self, part: &str, text: impl Into<Cow<'a, str>>) {
        self.replace(&part[part.len()..], text);
    }

    /// Replaces a member's value, or adds the member at the end of an object that is not empty.
    pub(crate) fn set(&mut self, object: &Object<'_>, name: &str, value: impl Into<Cow<'a, str>>) {
        if let Some(member) = object.member(name) {
            self.replace(member.value.0, value);
        } else if let Some(last) = object.members.last() {
            self.insert_after(last.value.0, format!(",\"{name}\":{}", value.into()));
        }
    }

    /// Removes these members, each with one comma. Call it once for an object, and leave it a member.
    pub(crate) fn remove(&mut self, object: &Object<'_>, names: &[&str]) {
        if names.is_empty() {
            return;
        }
        let source = self.source;
        let mut is_any_kept = false;
        for (at, member) in object.members.iter().enumerate() {
            if !names.iter().any(|name| member.key.is_text(name)) {
                is_any_kept = true;
                continue;
            }
            let (start, end) = (
                span(source, member.key.0).start,
                span(source, member.value.0).end,
            );
            let range = if is_any_kept {
                span(source, object.members[at - 1].value.0).end..end
            } else {
                let next = object.members.get(at + 1);
                start..next.map_or(end, |next| span(source, next.key.0).start)
            };
            self.replace_range(range, "");
        }
    }

    /// The edited text, or `None` when nothing changed.
    pub(crate) fn finish(mut self) -> Option<String> {
        if self.edits.is_empty() {
            return None;
        }
        self.edits
            .sort_by_key(|(range, _)| (range.start, range.end));
        let added: usize = self.edits.iter().map(|(_, with)| with.len()).sum();
        let mut edited = String::with_capacity(self.source.len() + added);
        let mut copied = 0;
        for (range, with) in &self.edits {
            edited.push_str(&self.source[copied..range.start]);
            edited.push_str(with);
            copied = range.end;
        }
        edited.push_str(&self.source[copied..]);
        Some(edited)
    }

    /// The text, edited or not.
    pub(crate) fn into_text(self) -> Cow<'a, str> {
        let source = self.source;
        self.finish().map_or(Cow::Borrowed(source), Cow::Owned)
    }
}
