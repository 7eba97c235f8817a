//! A cursor that checks JSON and finds its values' bounds.

use fearless_simd::Level;

use super::plain;
use crate::wire::json::{Member, Object, Raw};

/// Each method gives `None` at input that is not what it reads.
pub(super) struct Cursor<'a> {
    source: &'a str,
    at: usize,
    level: Level,
    lone_surrogates: Vec<&'a str>,
    /// What closes each list and object that is being skipped. It is kept for its room.
    closers: Vec<u8>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            level: Level::new(),
            lone_surrogates: Vec::new(),
            closers: Vec::new(),
        }
    }

    /// The escapes read so far that are half of a character.
    pub(super) fn lone_surrogates(&self) -> &[&'a str] {
        &self.lone_surrogates
    }

    pub(super) fn position(&self) -> usize {
        self.at
    }

    fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.at..]
    }

    /// The next byte that is not white space.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.source.as_bytes().get(self.at)?;
            // The first test is enough for a body with no white space.
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) -> usize {
        let count = self.rest().iter().take_while(|&&byte| test(byte)).count();
        self.at += count;
        count
    }

    fn skip_one_of(&mut self, bytes: &[u8]) -> bool {
        let is_next = self.rest().first().is_some_and(|next| bytes.contains(next));
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        // With a branch, what comes next need not wait for this byte.
        if self.source.as_bytes().get(self.at) == Some(&byte) || self.peek() == Some(byte) {
            self.at += 1;
            return true;
        }
        false
    }

    fn spanning(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<Raw<'a>> {
        self.peek()?;
        let start = self.at;
        read(self)?;
        Some(Raw(&self.source[start..self.at]))
    }

    /// A list or an object, with `item` reading each entry.
    pub(super) fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<Raw<'a>> {
        self.spanning(|cursor| {
            cursor.eat(open).then_some(())?;
            if cursor.eat(close) {
                return Some(());
            }
            loop {
                item(cursor)?;
                if !cursor.eat(b',') {
                    return cursor.eat(close).then_some(());
                }
            }
        })
    }

    /// An object, with `value` reading the value of each key.
    pub(super) fn object(
        &mut self,
        mut value: impl FnMut(&mut Self, Raw<'a>) -> Option<Raw<'a>>,
    ) -> Option<(Raw<'a>, Object<'a>)> {
        let mut members = Vec::with_capacity(4);
        let whole = self.sequence(*b"{}", |cursor| {
            let key = cursor.key()?;
            let value = value(cursor, key)?;
            members.push(Member { key, value });
            Some(())
        })?;
        Some((whole, Object { members }))
    }

    #[inline(always)]
    fn key(&mut self) -> Option<Raw<'a>> {
        (self.peek()? == b'"').then_some(())?;
        let key = self.string()?;
        self.eat(b':').then_some(key)
    }

    #[inline(always)]
    pub(super) fn value(&mut self) -> Option<Raw<'a>> {
        if self.peek()? == b'"' {
            return self.string();
        }
        self.spanning(Self::skip_value)
    }

    /// Without recursion, so that no depth of nesting can overflow the stack.
    fn skip_value(&mut self) -> Option<()> {
        loop {
            if self.closers.last() == Some(&b'}') {
                self.skip_key()?;
            }
            match self.peek()? {
                open @ (b'{' | b'[') => {
                    self.at += 1;
                    let close = if open == b'{' { b'}' } else { b']' };
                    if !self.eat(close) {
                        self.closers.push(close);
                        continue;
                    }
                }
                b'"' => self.skip_string()?,
                b'-' | b'0'..=b'9' => self.skip_number()?,
                _ => {
                    let mut words = ["true", "false", "null"].into_iter();
                    self.at += words
                        .find(|word| self.rest().starts_with(word.as_bytes()))?
                        .len();
                }
            }
            loop {
                let Some(&close) = self.closers.last() else {
                    return Some(());
                };
                if self.eat(b',') {
                    break;
                }
                self.eat(close).then(|| self.closers.pop())?;
            }
        }
    }

    fn skip_number(&mut self) -> Option<()> {
        let digits =
            |cursor: &mut Self| (cursor.skip_while(|b| b.is_ascii_digit()) > 0).then_some(());
        self.skip_one_of(b"-");
        if !self.skip_one_of(b"0") {
            digits(self)?;
        }
        if self.skip_one_of(b".") {
            digits(self)?;
        }
        if self.skip_one_of(b"eE") {
            self.skip_one_of(b"+-");
            digits(self)?;
        }
        Some(())
    }

    #[inline(always)]
    fn skip_key(&mut self) -> Option<()> {
        (self.peek()? == b'"').then_some(())?;
        self.skip_string()?;
        self.eat(b':').then_some(())
    }

    /// The string whose quote is the next byte.
    #[inline(always)]
    fn string(&mut self) -> Option<Raw<'a>> {
        let start = self.at;
        self.skip_string()?;
        self.source.get(start..self.at).map(Raw)
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Option<()> {
        let inside = self.source.as_bytes().get(self.at + 1..)?;
        let Some(length) = plain::word_length(inside) else {
            return self.skip_long_string();
        };
        self.at += length + 2;
        Some(())
    }

    fn skip_long_string(&mut self) -> Option<()> {
        let bytes = self.source.as_bytes();
        self.at += 1;
        let mut at = self.at;
        loop {
            if bytes[at - 1] != b'\\' {
                at = plain::skip(self.level, bytes, at);
            }
            at += match bytes[at..] {
                [b'"', ..] => {
                    self.at = at + 1;
                    return Some(());
                }
                [
                    b'\\',
                    b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                    ..,
                ] => 2,
                [b'\\', b'u', ..] => self.unicode_escape_length(at)?,
                [] | [b'\\' | 0..0x20, ..] => return None,
                _ => 1,
            };
        }
    }

    /// The bytes that the `\u` escape at `at` takes, with its second half if it has one.
    fn unicode_escape_length(&mut self, at: usize) -> Option<usize> {
        const LENGTH: usize = 6;
        let unit_at = |at: usize| {
            let digits = self.source.get(at..at + LENGTH)?.strip_prefix("\\u")?;
            let mut digits = digits.chars().map(|digit| digit.to_digit(16));
            digits.try_fold(0, |unit, digit| Some(unit * 16 + digit?))
        };
        match unit_at(at)? {
            0xd800..0xdc00 if matches!(unit_at(at + LENGTH), Some(0xdc00..0xe000)) => {
                return Some(2 * LENGTH);
            }
            0xd800..0xe000 => self.lone_surrogates.push(&self.source[at..at + LENGTH]),
            _ => {}
        }
        Some(LENGTH)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::Cursor;

    fn assert_agrees(source: &str) {
        let mut cursor = Cursor::new(source);
        let ours = cursor.value().filter(|_| cursor.peek().is_none());
        let theirs = serde_json::from_str::<&serde_json::value::RawValue>(source);
        assert_eq!(
            ours.map(|raw| raw.0),
            theirs.ok().map(|raw| raw.get()),
            "{source}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn tokens_read_as_in_serde_json(tokens in vec(select(&[
            "{", "}", "[", "]", "[", "]", ",", ":", " ", "\"a\"", "{\"a\":", "0", "1", "-", ".", "e", "+", "null", "tru",
        ][..]), 0..7)) {
            assert_agrees(&tokens.concat());
        }

        #[test]
        fn strings_read_as_in_serde_json(pieces in vec(prop_oneof![
            40 => select(&["a", "nt", "0123456789", "路", "\\n", "\\\"", "\\t"][..]),
            2 => select(&["\\\\", "\\/", "\\ud83d"][..]),
            1 => select(&["\\", "\"", "\n", "\\u1", "\",\""][..]),
        ], 0..60)) {
            for padding in [0, 80] {
                assert_agrees(&format!("[\"{}\"{:padding$}]", pieces.concat(), ""));
            }
        }
    }
}
