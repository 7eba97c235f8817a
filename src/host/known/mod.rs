//! The profiles of known agents, one file for each. To add one, write its file and list it in
//! `KNOWN`.

mod claude_code;
mod codex;
mod copilot;
mod crush;
mod hermes;
mod kilo;
mod mini_swe_agent;
mod oh_my_pi;
mod opencode;
mod openhands;
mod pi;
mod qwen_code;

use super::profile::Profile;

pub(super) const KNOWN: &[Profile] = &[
    claude_code::PROFILE,
    codex::PROFILE,
    copilot::PROFILE,
    crush::PROFILE,
    hermes::PROFILE,
    kilo::PROFILE,
    mini_swe_agent::PROFILE,
    oh_my_pi::PROFILE,
    opencode::PROFILE,
    openhands::PROFILE,
    pi::PROFILE,
    qwen_code::PROFILE,
];
