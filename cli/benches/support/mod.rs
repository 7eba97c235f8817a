//! What the library's benchmarks share, and proxies to measure.
#![allow(dead_code, reason = "each benchmark uses its own part")]

#[path = "../../../benches/support/mod.rs"]
mod inputs;
pub(crate) mod process;

pub(crate) use inputs::*;
