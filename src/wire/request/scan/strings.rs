//! How the cursor reads strings: from stop to stop.

use std::ops::Range;

use super::Cursor;
use crate::wire::json::Raw;

const UNICODE_ESCAPE: usize = 6;

impl<'a> Cursor<'a> {
    /// Most members are `"key":"value"`, with no space and only common escapes: four stops, all quotes.
    /// This reads a run of them, and says whether it ended after a value, and not before a key.
    #[inline(always)]
    pub(super) fn plain_members(
        &mut self,
        mut each: impl FnMut(Range<usize>, Range<usize>),
    ) -> bool {
        let bytes = self.source.as_bytes();
        let (mut at, mut passed, mut is_after_value) = (self.at, 0, false);
        for &[start, key_end, value_start, end] in self.stops.ahead().as_chunks().0 {
            let has_plain_key = start == at
                && bytes.get(start) == Some(&b'"')
                && bytes.get(key_end..key_end + 3) == Some(b"\":\"");
            let (true, Some(&[b'"', next])) = (has_plain_key, bytes.get(end..end + 2)) else {
                break;
            };
            each(start..key_end + 1, value_start..end + 1);
            passed += 4;
            if next != b',' {
                (at, is_after_value) = (end + 1, true);
                break;
            }
            at = end + 2;
            self.entries += 1;
        }
        self.at = at;
        self.stops.pass(passed);
        is_after_value
    }

    /// The string whose quote is the next byte.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Option<Raw<'a>> {
        let start = self.at;
        self.skip_string()?;
        self.source.get(start..self.at).map(Raw)
    }

    #[inline(always)]
    pub(super) fn skip_string(&mut self) -> Option<()> {
        if let [start, end, ..] = *self.stops.ahead()
            && start == self.at
            && self.source.as_bytes().get(end) == Some(&b'"')
        {
            self.stops.pass(2);
            self.at = end + 1;
            return Some(());
        }
        self.skip_any_string()
    }

    #[inline(never)]
    fn skip_any_string(&mut self) -> Option<()> {
        let bytes = self.source.as_bytes();
        let mut at = self.at + 1;
        loop {
            // `Stops` treats the byte after an escaped backslash as escaped, so check that byte
            // here.
            if bytes[at - 1] != b'\\' {
                at = self.stops.next_from(at)?;
                at -= usize::from(bytes[at - 1] == b'\\');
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
                [b'\\', b'u', ..] => self.unicode_escapes_length(at)?,
                [] | [b'\\' | 0..0x20, ..] => return None,
                _ => 1,
            };
        }
    }

    /// The length of the run of `\u` escapes at `start`. Runs are common: Python escapes all
    /// Chinese text.
    fn unicode_escapes_length(&mut self, start: usize) -> Option<usize> {
        let bytes = self.source.as_bytes();
        let unit_at = |at: usize| {
            let [b'\\', b'u', digits @ ..] = bytes.get(at..)?.first_chunk::<UNICODE_ESCAPE>()?
            else {
                return None;
            };
            let mut digits = digits.iter().map(|&digit| char::from(digit).to_digit(16));
            digits.try_fold(0, |unit, digit| Some(unit * 16 + digit?))
        };
        let mut at = start;
        while let Some(unit) = unit_at(at) {
            let end = at + UNICODE_ESCAPE;
            match unit {
                0xd800..0xdc00 if matches!(unit_at(end), Some(0xdc00..0xe000)) => {
                    at += UNICODE_ESCAPE;
                }
                0xd800..0xe000 => self.lone_surrogates.push(&self.source[at..end]),
                _ => {}
            }
            at += UNICODE_ESCAPE;
        }
        (at > start).then_some(at - start)
    }
}
