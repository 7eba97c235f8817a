//! How each agent is pointed at a proxy, with no edit to the user's settings.
//!
//! A new agent is a file with a [`Launcher`], and a line in [`LAUNCHERS`]. The help follows from those.
//!
//! `other` handles unknown programs. `options` reads an agent's arguments, and `json` merges
//! settings.

mod claude;
mod codex;
mod codex_catalog;
mod codex_resume;
mod copilot;
mod crush;
mod hermes;
mod json;
mod kilo;
mod launcher;
mod omp;
mod opencode;
mod openhands;
mod options;
pub(super) mod other;
mod pi;
mod qwen;

pub(crate) use launcher::Launcher;
pub(super) use launcher::TOKEN_VARIABLE;

pub(crate) const LAUNCHERS: &[Launcher] = &[
    claude::LAUNCHER,
    codex::LAUNCHER,
    copilot::LAUNCHER,
    crush::LAUNCHER,
    hermes::LAUNCHER,
    kilo::LAUNCHER,
    omp::LAUNCHER,
    opencode::LAUNCHER,
    openhands::LAUNCHER,
    pi::LAUNCHER,
    qwen::LAUNCHER,
];
