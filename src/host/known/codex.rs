//! Codex CLI 0.177.3. It has no read tool, and `apply_patch` works by whole lines and overwrites.

use crate::host::profile::{Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "codex",
    marks: &[
        Mark::UserAgent("codex"),
        Mark::Prompt("You are Codex", ""),
        Mark::Prompt("You are a coding agent running in the Codex CLI", ""),
    ],
    context_parts: &[
        ("# AGENTS.md instructions", "</INSTRUCTIONS>"),
        ("<environment_context>", "</environment_context>"),
        ("<turn_aborted>", "</turn_aborted>"),
    ],
    compaction_openings: &["Another language model started to solve this problem"],
    mode_note: Some(("<collaboration_mode>", "</collaboration_mode>")),
    subagent_marks: &[
        Mark::Header("x-openai-subagent"),
        Mark::Prompt("<multi_agent_role>You are an agent in a team", ""),
    ],
    session_header: Some("session-id"),
    ..Profile::NONE
};
