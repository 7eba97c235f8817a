//! Edits to JSON text that leave every other byte alone.

use std::{borrow::Cow, ops::Range};

use super::json::{Member, Object};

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

    /// Removes these members, each with one comma. Call it once for an object.
    pub(crate) fn remove(&mut self, object: &Object<'_>, names: &[&str]) {
        if !names.is_empty() {
            self.remove_members(object, |member| {
                names.iter().any(|name| member.key.is_text(name))
            });
        }
    }

    pub(crate) fn remove_members(
        &mut self,
        object: &Object<'_>,
        is_removed: impl Fn(&Member<'_>) -> bool,
    ) {
        let source = self.source;
        let bounds = |member: &Member<'_>| {
            span(source, member.key.0).start..span(source, member.value.0).end
        };
        let members = object.members.iter();
        self.remove_entries(&Vec::from_iter(
            members.map(|member| (bounds(member), is_removed(member))),
        ));
    }

    /// Takes all the entries of one list or object, each with whether to remove it.
    pub(crate) fn remove_entries(&mut self, entries: &[(Range<usize>, bool)]) {
        let mut is_any_kept = false;
        for (at, (bounds, is_removed)) in entries.iter().enumerate() {
            if !is_removed {
                is_any_kept = true;
            } else if is_any_kept {
                self.replace_range(entries[at - 1].0.end..bounds.end, "");
            } else {
                let next = entries.get(at + 1);
                self.replace_range(
                    bounds.start..next.map_or(bounds.end, |next| next.0.start),
                    "",
                );
            }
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
