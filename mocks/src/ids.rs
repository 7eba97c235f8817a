//! Ids in DeepSeek's shapes, unique within a server.

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::{AtomicU64, Ordering},
    time::{SystemTime, UNIX_EPOCH},
};

/// Follows `call_00_` in the ids of a turn that thought nothing, and so has nothing to pass back.
const NO_REASONING: &str = "ET_";

/// The start of 2026.
const FIXED_TIME: u64 = 1_767_225_600;

pub(crate) fn mark_no_reasoning(call_id: &str) -> String {
    call_id.replacen("call_00_", &format!("call_00_{NO_REASONING}"), 1)
}

/// DeepSeek looks only at the mark's place, which is earlier in an id that lost its underscores.
pub(crate) fn had_no_reasoning(call_id: &str) -> bool {
    call_id.is_ascii()
        && (call_id.get(8..11) == Some(NO_REASONING) || call_id.get(6..8) == Some("ET"))
}

pub(crate) struct Ids {
    // Random, so a server knows its own call ids without keeping a list that grows.
    tag: u32,
    counter: AtomicU64,
    fixed: bool,
}

impl Ids {
    pub(crate) fn new(fixed: bool) -> Self {
        let random = RandomState::new().hash_one(()) as u32;
        Self {
            tag: if fixed { 0 } else { random },
            counter: AtomicU64::new(0),
            fixed,
        }
    }

    /// A reply's time, in seconds since 1970.
    pub(crate) fn created(&self) -> u64 {
        if self.fixed {
            return FIXED_TIME;
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        now.unwrap_or_default().as_secs()
    }

    /// An id shaped like a UUID.
    pub(crate) fn reply(&self) -> String {
        format!("{:08x}-0000-4000-8000-{:012x}", self.tag, self.next())
    }

    /// `call_00_` and 24 letters and digits.
    pub(crate) fn call(&self) -> String {
        format!("{}{:016x}", self.call_prefix(), self.next())
    }

    pub(crate) fn issued(&self, call_id: &str) -> bool {
        call_id.starts_with(&self.call_prefix())
    }

    fn call_prefix(&self) -> String {
        format!("call_00_{:08x}", self.tag)
    }

    fn next(&self) -> u64 {
        self.counter.fetch_add(1, Ordering::Relaxed)
    }
}
