//! Finds the bytes at which a reader of JSON strings must stop, a block at a time.
//!
//! A history is mostly source code in strings, with an escape every few words. A reader that stops at
//! each one spends most of a request's time there.

use fearless_simd::{Level, dispatch, i8x64, mask8x64, prelude::*, u8x16, u8x64};

const BLOCK: usize = 64;
/// How far it searches ahead. The reader should find those bytes still in the cache.
pub(super) const WINDOW: usize = 32 * 1024;

/// The positions ("stops") that a string reader must look at: quotes, control characters, and any
/// byte after a backslash other than `"`, `n`, `r` and `t`.
///
/// Escaped backslashes are not tracked. So a quote that is a stop is never an escaped one, but the
/// closing quote of `"\\"` is not a stop.
pub(super) struct Stops<'a> {
    bytes: &'a [u8],
    level: Level,
    searched: usize,
    found: Vec<usize>,
    passed: usize,
}

impl<'a> Stops<'a> {
    pub(super) fn new(bytes: &'a [u8], level: Level) -> Self {
        Self {
            bytes,
            level,
            // No string ends at the first byte, and every other has one before it.
            searched: 1,
            found: Vec::new(),
            passed: 0,
        }
    }

    /// The next stops, as far as they are found already.
    #[inline(always)]
    pub(super) fn ahead(&self) -> &[usize] {
        self.found.get(self.passed..).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn pass(&mut self, count: usize) {
        self.passed += count;
    }

    /// Returns the first stop at or after `at`, and skips past it. If the input ends in a
    /// backslash, that may be the input's length.
    pub(super) fn next_from(&mut self, at: usize) -> Option<usize> {
        loop {
            while let Some(&stop) = self.found.get(self.passed) {
                self.pass(1);
                if stop >= at {
                    return Some(stop);
                }
            }
            if self.searched >= self.bytes.len() {
                return None;
            }
            self.search_window();
        }
    }

    #[inline(never)]
    fn search_window(&mut self) {
        let rest = &self.bytes[self.searched - 1..];
        let mut padded = [b' '; 1 + BLOCK];
        let window = if rest.len() > BLOCK {
            &rest[..rest.len().min(1 + WINDOW)]
        } else {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        };
        self.found.clear();
        self.passed = 0;
        let (at, found) = (self.searched, &mut self.found);
        self.searched = dispatch!(self.level, simd => search(simd, window, at, found));
    }
}

/// Adds the stops of the whole blocks after `window`'s first byte, which start `at`. Gives their end.
#[inline(always)]
fn search<S: Simd>(simd: S, window: &[u8], mut at: usize, found: &mut Vec<usize>) -> usize {
    let befores = window.as_chunks::<BLOCK>().0;
    for (before, block) in befores.iter().zip(window[1..].as_chunks::<BLOCK>().0) {
        let is_escaped = u8x64::from_slice(simd, before).simd_eq(b'\\');
        let block = u8x64::from_slice(simd, block);
        let goes_on = is_escaped.select(is_common_escape(simd, block), is_text(block));
        if goes_on.any_false() {
            let mut bits = !goes_on.to_bitmask();
            found.extend((0..bits.count_ones()).map(|_| {
                let stop = at + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                stop
            }));
        }
        at += BLOCK;
    }
    at
}

/// Which bytes are `"`, `n`, `r` or `t`: those that find themselves in a table.
#[inline(always)]
fn is_common_escape<S: Simd>(simd: S, block: u8x64<S>) -> mask8x64<S> {
    // A byte's place is its distance above `h`, so the quote's is 0. Past the end, a lookup gives 0
    // or wraps around, and no byte finds itself.
    let table = u8x64::block_splat(u8x16::from_slice(simd, b"\"_____n___r_t___"));
    let places = block.saturating_sub(b'h');
    table.swizzle_dyn_within_blocks(places).simd_eq(block)
}

/// Which bytes are neither a quote nor a control character.
#[inline(always)]
fn is_text<S: Simd>(block: u8x64<S>) -> mask8x64<S> {
    // 0x02 swaps the quote with the space. 0x80 allows a signed test, which is cheaper.
    let swapped: i8x64<S> = (block ^ 0x82).bitcast();
    swapped.simd_gt((b' ' ^ 0x80).cast_signed())
}
