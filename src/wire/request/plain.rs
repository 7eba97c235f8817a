//! Skips the plain part of a JSON string, a block at a time.
//!
//! A history is mostly source code in strings, with an escape every few words. A reader that stops at
//! each one spends most of a request's time there.

use fearless_simd::{Level, dispatch, prelude::*, u8x32};

const BLOCK: usize = 32;

/// The length of a short string with no escape, as most keys are. `bytes` follow its first quote.
#[inline(always)]
pub(super) fn word_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    // The lowest byte that is flagged is the first one under `limit`.
    let under = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let equal = |word: u64, byte: u8| under(word ^ (ONES * u64::from(byte)), 1);
    for (at, &word) in (0..)
        .step_by(8)
        .zip(bytes.first_chunk::<24>()?.as_chunks().0)
    {
        let word = u64::from_le_bytes(word);
        let ends = equal(word, b'"') | equal(word, b'\\') | under(word, 0x20);
        if ends != 0 {
            let length = at + ends.trailing_zeros() as usize / 8;
            return (bytes[length] == b'"').then_some(length);
        }
    }
    None
}

/// From `at`, the start of the first thing that is not text or a common escape, or near the end of
/// `bytes`. The byte before `at` must be part of the string, or its quote, and no backslash.
#[inline]
pub(super) fn skip(level: Level, bytes: &[u8], at: usize) -> usize {
    let at = dispatch!(level, simd => skip_blocks(simd, bytes, at));
    at - usize::from(bytes[at - 1] == b'\\')
}

#[inline(always)]
fn skip_blocks<S: Simd>(simd: S, bytes: &[u8], mut at: usize) -> usize {
    let befores = bytes[at - 1..].as_chunks::<BLOCK>().0;
    for (before, block) in befores.iter().zip(bytes[at..].as_chunks::<BLOCK>().0) {
        let (before, block) = (
            u8x32::from_slice(simd, before),
            u8x32::from_slice(simd, block),
        );
        let may_be_white = block.simd_eq(b'n') | block.simd_eq(b't') | block.simd_eq(b'r');
        let is_other_escape = before.simd_eq(b'\\') & !may_be_white;
        // An escaped quote is both, and so is plain.
        let needs_care = block.simd_lt(0x20) | (is_other_escape ^ block.simd_eq(b'"'));
        let found = needs_care.to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += BLOCK;
    }
    at
}
