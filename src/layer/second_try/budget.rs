//! What a run of requests may spend, with all of their retries and second tries.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memchr::memmem;

use crate::wire::reply::{Prices, Usage};

/// Overestimates the tokens of both English and Chinese, which is the safe side for a cap.
const BYTES_PER_TOKEN: usize = 3;
/// An image is billed by its area, and not by the length of its encoding.
const TOKENS_PER_IMAGE: u64 = 1500;

/// A cap on tokens or dollars. Clones share one total. The default has no limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Budget {
    pub(crate) tokens: Option<u64>,
    pub(crate) dollars: Option<(f64, Prices)>,
    spent: Arc<Mutex<Spent>>,
}

#[derive(Debug, Default)]
struct Spent {
    reported: Usage,
    estimated: Usage,
}

impl Budget {
    fn has_limit(&self) -> bool {
        self.tokens.is_some() || self.dollars.is_some()
    }

    pub(crate) fn add(&self, usage: Usage) {
        self.lock().reported += usage;
    }

    /// Adds an estimate for each count that is missing from `usage`, since the provider bills it
    /// anyway.
    pub(crate) fn add_unreported(&self, usage: Usage, request: &[u8], output_bytes: usize) {
        if !self.has_limit() {
            return;
        }
        let is_missing = |count: Option<u64>| count.unwrap_or(0) == 0;
        let prompt = is_missing(usage.prompt).then(|| request_tokens(request));
        let completion = is_missing(usage.completion).then(|| text_tokens(output_bytes));
        self.lock().estimated += Usage::new(prompt, None, completion);
    }

    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn reported(&self) -> Usage {
        self.lock().reported
    }

    /// Whether another request may go out.
    pub(crate) fn has_room(&self) -> bool {
        let spent = self.lock();
        let spent = spent.reported + spent.estimated;
        let (input, output) = (spent.prompt.unwrap_or(0), spent.completion.unwrap_or(0));
        self.tokens
            .is_none_or(|limit| input.saturating_add(output) < limit)
            && self
                .dollars
                .is_none_or(|(limit, prices)| spent.cost(&prices) < limit)
    }

    fn lock(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

fn request_tokens(mut body: &[u8]) -> u64 {
    let mut tokens = 0;
    while let Some(start) = memmem::find(body, br#""url":"data:"#) {
        tokens += text_tokens(start) + TOKENS_PER_IMAGE;
        let url = &body[start + br#""url":""#.len()..];
        body = &url[memchr::memchr(b'"', url).unwrap_or(url.len())..];
    }
    tokens + text_tokens(body.len())
}
