//! A cursor that checks JSON and finds its values' bounds.
//!
//! A history is mostly source code in strings, with an escape every few words. serde_json stops at
//! each one, and that was over half of a later request's time. This skips them a block at a time.

use crate::wire::json::{Member, Object, Raw};

const BLOCK: usize = 32;

/// Each method gives `None` at input that is not what it reads.
pub(super) struct Cursor<'a> {
    source: &'a str,
    at: usize,
    lone_surrogates: Vec<&'a str>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            lone_surrogates: Vec::new(),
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
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        self.rest().first().copied()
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

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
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
        let mut members = Vec::new();
        let whole = self.sequence(*b"{}", |cursor| {
            let key = cursor.key()?;
            let value = value(cursor, key)?;
            members.push(Member { key, value });
            Some(())
        })?;
        Some((whole, Object { members }))
    }

    fn key(&mut self) -> Option<Raw<'a>> {
        let key = self.spanning(Self::skip_string)?;
        self.eat(b':').then_some(key)
    }

    pub(super) fn value(&mut self) -> Option<Raw<'a>> {
        self.spanning(Self::skip_value)
    }

    /// Without recursion, so that no depth of nesting can overflow the stack.
    fn skip_value(&mut self) -> Option<()> {
        let mut closers = Vec::new();
        loop {
            if closers.last() == Some(&b'}') {
                self.key()?;
            }
            match self.peek()? {
                open @ (b'{' | b'[') => {
                    self.at += 1;
                    let close = if open == b'{' { b'}' } else { b']' };
                    if !self.eat(close) {
                        closers.push(close);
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
                let Some(&close) = closers.last() else {
                    return Some(());
                };
                if self.eat(b',') {
                    break;
                }
                self.eat(close).then(|| closers.pop())?;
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

    fn skip_string(&mut self) -> Option<()> {
        self.eat(b'"').then_some(())?;
        let bytes = self.source.as_bytes();
        let mut at = self.at;
        loop {
            while let Some(block) = bytes[at..].first_chunk()
                && is_plain(block)
            {
                at += BLOCK + usize::from(block[BLOCK - 1] == b'\\');
            }
            let block_end = at + BLOCK;
            while at < block_end {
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

/// Whether a block holds only text and the commonest escapes. It has no branch, so it vectorizes.
fn is_plain(block: &[u8; BLOCK + 1]) -> bool {
    let mut needs_care = block[0] == b'"';
    for at in 0..BLOCK {
        let (byte, next) = (block[at], block[at + 1]);
        let is_escape = byte == b'\\';
        let is_common = (next == b'"') | (next == b'n') | (next == b't') | (next == b'r');
        needs_care |= (byte < 0x20) | (is_escape & !is_common) | (!is_escape & (next == b'"'));
    }
    !needs_care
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
            assert_agrees(&format!("[\"{}\"]", pieces.concat()));
        }
    }
}
