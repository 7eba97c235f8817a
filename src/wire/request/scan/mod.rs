//! A cursor that validates JSON and finds the bounds of its values.
//!
//! This file walks the structure. `strings` skips strings, using the positions that `stops` finds
//! with SIMD.

mod stops;
mod strings;
#[cfg(test)]
mod tests;

use fearless_simd::Level;
use stops::Stops;

use crate::wire::json::{Object, Raw};

/// A position in JSON text. Each method returns `None` if the input is not what it expects.
pub(super) struct Cursor<'a> {
    source: &'a str,
    at: usize,
    stops: Stops<'a>,
    lone_surrogates: Vec<&'a str>,
    /// What closes each list and object that is being skipped. Reused, to avoid allocating.
    closers: Vec<u8>,
    /// The commas read so far, each of which begins an entry of a list or an object.
    entries: usize,
    max_entries: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            at: 0,
            stops: Stops::new(source.as_bytes(), Level::new()),
            lone_surrogates: Vec::new(),
            closers: Vec::new(),
            entries: 0,
            max_entries: usize::MAX,
        }
    }

    /// Reading fails soon after this many entries.
    pub(super) fn with_max_entries(mut self, max_entries: usize) -> Self {
        self.max_entries = max_entries;
        self
    }

    pub(super) fn has_too_many_entries(&self) -> bool {
        self.entries > self.max_entries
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
        // A branch is faster than arithmetic here: the CPU can predict it and read ahead.
        if self.source.as_bytes().get(self.at) == Some(&byte) || self.peek() == Some(byte) {
            self.at += 1;
            return true;
        }
        false
    }

    /// Says whether another entry follows, or gives `None` past the limit on entries.
    #[inline(always)]
    fn eat_comma(&mut self) -> Option<bool> {
        let has_comma = self.eat(b',');
        self.entries += usize::from(has_comma);
        (!self.has_too_many_entries()).then_some(has_comma)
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
                if !cursor.eat_comma()? {
                    return cursor.eat(close).then_some(());
                }
            }
        })
    }

    /// An object, into `fields`. `value` reads a key's value, unless that is a plain string.
    #[inline(never)]
    pub(super) fn object(
        &mut self,
        fields: &mut Object<'a>,
        mut value: impl FnMut(&mut Self, Raw<'a>) -> Option<Raw<'a>>,
    ) -> Option<Raw<'a>> {
        fields.clear();
        let source = self.source;
        self.sequence(*b"{}", |cursor| {
            let is_after_value = cursor.plain_members(|key, value| {
                fields.push_plain(Raw(&source[key]), Raw(&source[value]));
            });
            if !is_after_value {
                let key = cursor.key()?;
                fields.push(key, value(cursor, key)?);
            }
            Some(())
        })
    }

    #[inline(always)]
    pub(super) fn key(&mut self) -> Option<Raw<'a>> {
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
            let depth = self.closers.len();
            self.skip_entry()?;
            if self.closers.len() > depth {
                continue;
            }
            loop {
                let Some(&close) = self.closers.last() else {
                    return Some(());
                };
                if self.eat_comma()? {
                    break;
                }
                self.eat(close).then(|| self.closers.pop())?;
            }
        }
    }

    /// The next value, with its key if it has one. A list or object with entries is only opened.
    #[inline(always)]
    fn skip_entry(&mut self) -> Option<()> {
        if self.closers.last() == Some(&b'}') {
            if self.plain_members(|_, _| {}) {
                return Some(());
            }
            self.skip_key()?;
        }
        match self.peek()? {
            open @ (b'{' | b'[') => {
                self.at += 1;
                let close = if open == b'{' { b'}' } else { b']' };
                if !self.eat(close) {
                    self.closers.push(close);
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
        Some(())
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
}
