//! The agents that have been run, one file for each.

mod claude_code;
mod codex;
mod mini_swe_agent;
mod opencode;
mod pi;
mod qwen_code;

use super::profile::Profile;

pub(super) const KNOWN: &[Profile] = &[
    claude_code::PROFILE,
    codex::PROFILE,
    mini_swe_agent::PROFILE,
    opencode::PROFILE,
    pi::PROFILE,
    qwen_code::PROFILE,
];
