//! Skips the plain part of a JSON string, a block at a time.
//!
//! A history is mostly source code in strings, with an escape every few words. A reader that stops at
//! each one spends most of a request's time there.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64};

const WORD: usize = 16;
const BLOCK: usize = 64;

/// The length of a short string with no escape, as most keys are. `bytes` follow its first quote.
#[inline(always)]
pub(super) fn word_length(bytes: &[u8]) -> Option<usize> {
    let block = bytes.first_chunk()?;
    // Every CPU has the baseline, so this needs no call.
    let length = dispatch!(Level::baseline(), simd => word_end(simd, block));
    (block.get(length) == Some(&b'"')).then_some(length)
}

#[inline(always)]
fn word_end<S: Simd>(simd: S, block: &[u8; WORD]) -> usize {
    let block = u8x16::from_slice(simd, block);
    let ends = block.simd_eq(b'"') | block.simd_eq(b'\\') | block.simd_lt(0x20);
    ends.to_bitmask().trailing_zeros() as usize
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
            u8x64::from_slice(simd, before),
            u8x64::from_slice(simd, block),
        );
        let may_be_white = block.simd_eq(b'n') | block.simd_eq(b't') | block.simd_eq(b'r');
        let is_other_escape = before.simd_eq(b'\\') & !may_be_white;
        // An escaped quote is both, and so is plain.
        let needs_care = block.simd_lt(0x20) | (is_other_escape ^ block.simd_eq(b'"'));
        if needs_care.any_true() {
            return at + needs_care.to_bitmask().trailing_zeros() as usize;
        }
        at += BLOCK;
    }
    at
}
