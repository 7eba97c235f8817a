//! JSON as slices of its source.
//!
//! `serde_json::Value` reorders keys, rewrites `1.10` and rejects lone surrogates, so nothing that
//! is sent on passes through it.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// One well-formed JSON value, as it was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Raw<'a>(pub(crate) &'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Raw<'a> {
    pub(crate) fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub(crate) fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether it is a list that is not empty.
    pub(crate) fn has_items(self) -> bool {
        matches!(self.0.as_bytes(), [b'[', rest @ ..] if rest.trim_ascii_start() != b"]")
    }

    /// The inside of a string, still escaped.
    #[inline]
    pub(crate) fn escaped(self) -> Option<&'a str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    /// A string's text. A lone surrogate becomes U+FFFD.
    #[inline]
    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        let escaped = self.escaped()?;
        if !has_escape(escaped) {
            return Some(Cow::Borrowed(escaped));
        }
        self.unescaped()
    }

    fn unescaped(self) -> Option<Cow<'a, str>> {
        serde_json::Deserializer::from_str(self.0)
            .deserialize_bytes(LossyText)
            .ok()
            .map(Cow::Owned)
    }

    /// Whether this is the string `expected`. Inlined, so that each test is a few comparisons with
    /// constants.
    #[inline(always)]
    pub(crate) fn is_text(self, expected: &str) -> bool {
        let (own, wanted) = (self.0.as_bytes(), expected.as_bytes());
        // An escape is longer than what it stands for, so most keys differ in length or at once.
        match own {
            [b'"', inside @ .., _] if inside.len() == wanted.len() => {
                inside == wanted && !has_escape(expected)
            }
            [_, first, ..] if own.len() > wanted.len() + 2 => {
                (*first == b'\\' || Some(first) == wanted.first()) && self.is_escaped_text(expected)
            }
            _ => false,
        }
    }

    fn is_escaped_text(self, expected: &str) -> bool {
        self.text().is_some_and(|text| text == expected)
    }

    pub(crate) fn number(self) -> Option<u64> {
        self.0.strip_suffix(".0").unwrap_or(self.0).parse().ok()
    }

    pub(crate) fn object(self) -> Option<Object<'a>> {
        Object::parse(self.0)
    }

    /// A list's items; none for any other value.
    pub(crate) fn items(self) -> Vec<Raw<'a>> {
        if !self.is_list() {
            return Vec::new();
        }
        serde_json::from_str(self.0).unwrap_or_default()
    }
}

/// A plain loop, since most strings that are decoded are a word long.
#[inline]
fn has_escape(escaped: &str) -> bool {
    escaped.bytes().any(|byte| byte == b'\\')
}

/// serde_json lets lone surrogates through only when asked for bytes.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return Ok(text.into());
        }
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            // A surrogate is three invalid bytes, of which only the first is this one.
            if chunk.invalid() == [0xED] {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member<'a> {
    pub(crate) key: Raw<'a>,
    pub(crate) value: Raw<'a>,
}

/// An object's members, in their order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object<'a> {
    pub(crate) members: Vec<Member<'a>>,
    /// If no key has an escape, lookups compare raw bytes.
    has_escaped_key: bool,
}

impl<'a> Object<'a> {
    pub(crate) fn parse(source: &'a str) -> Option<Self> {
        serde_json::from_str(source).ok()
    }

    #[inline]
    pub(super) fn push(&mut self, key: Raw<'a>, value: Raw<'a>) {
        self.has_escaped_key |= has_escape(key.0);
        self.push_plain(key, value);
    }

    /// Like `push`, without the check for escapes. Only for a key with no `\u`: no other escape can
    /// spell the plain words that are looked up.
    #[inline]
    pub(super) fn push_plain(&mut self, key: Raw<'a>, value: Raw<'a>) {
        self.members.push(Member { key, value });
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.has_escaped_key = false;
    }

    /// Of two members with one name the last counts, as in most JSON readers.
    #[inline(always)]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        if self.has_escaped_key {
            return self.position_decoded(name);
        }
        // A closure would keep `name` from being inlined.
        for (at, member) in self.members.iter().enumerate().rev() {
            if matches!(member.key.0.as_bytes(), [_, inside @ .., _] if inside == name.as_bytes()) {
                return Some(at);
            }
        }
        None
    }

    #[cold]
    fn position_decoded(&self, name: &str) -> Option<usize> {
        self.members
            .iter()
            .rposition(|member| member.key.is_text(name))
    }

    #[inline(always)]
    pub(crate) fn member(&self, name: &str) -> Option<Member<'a>> {
        self.position(name).map(|at| self.members[at])
    }

    /// A member's value, even if it is null.
    #[inline(always)]
    pub(crate) fn nullable(&self, name: &str) -> Option<Raw<'a>> {
        self.member(name).map(|member| member.value)
    }

    /// A member's value. Null counts as absent.
    #[inline(always)]
    pub(crate) fn get(&self, name: &str) -> Option<Raw<'a>> {
        self.nullable(name).filter(|value| !value.is_null())
    }

    #[inline(always)]
    pub(crate) fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.text()
    }

    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.number()
    }

    pub(crate) fn object(&self, name: &str) -> Option<Object<'a>> {
        self.get(name)?.object()
    }

    pub(crate) fn items(&self, name: &str) -> Vec<Raw<'a>> {
        self.get(name).map(Raw::items).unwrap_or_default()
    }

    /// Whether a member is this keyword, in any letter case.
    pub(crate) fn has_word(&self, name: &str, word: &str) -> bool {
        self.text(name)
            .is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    pub(crate) fn has_type(&self, expected: &str) -> bool {
        self.has_word("type", expected)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut object = Object::default();
        while let Some((key, value)) = map.next_entry()? {
            object.push(key, value);
        }
        Ok(object)
    }
}

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Follows JSON text byte by byte, to tell its structure from what its strings hold.
#[derive(Debug, Default)]
pub(crate) struct StringTracker {
    in_string: bool,
    after_backslash: bool,
}

impl StringTracker {
    pub(crate) fn is_outside(&mut self, byte: u8) -> bool {
        self.in_string ^= byte == b'"' && !self.after_backslash;
        self.after_backslash = self.in_string && byte == b'\\' && !self.after_backslash;
        !self.in_string
    }
}

/// Removes the white space between tokens, and nothing else.
pub(crate) fn compact(json: &mut String) {
    let mut strings = StringTracker::default();
    json.retain(|c| {
        let byte = u8::try_from(c).unwrap_or(u8::MAX);
        !(strings.is_outside(byte) && byte.is_ascii_whitespace())
    });
}

/// JSON values as a JSON list.
pub(crate) fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut list = String::from("[");
    for item in items {
        if list.len() > 1 {
            list.push(',');
        }
        list.push_str(item.as_ref());
    }
    list.push(']');
    list
}

/// JSON strings and values as a JSON object.
pub(crate) fn object<K: AsRef<str>, V: AsRef<str>>(
    members: impl IntoIterator<Item = (K, V)>,
) -> String {
    let mut object = String::from("{");
    for (key, value) in members {
        if object.len() > 1 {
            object.push(',');
        }
        object.extend([key.as_ref(), ":", value.as_ref()]);
    }
    object.push('}');
    object
}
