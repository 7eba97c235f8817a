//! Qwen Code 0.24.4.

use crate::host::profile::{KnownReadTool, Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "qwen-code",
    marks: &[
        Mark::UserAgent("QwenCode/"),
        Mark::Prompt("You are Qwen Code", ""),
    ],
    cmd_advice: "start the agent from Git Bash",
    read: Some(KnownReadTool {
        first_line: 0,
        ..KnownReadTool::files("read_file")
    }),
    edit: Some("edit"),
    write: Some("write_file"),
    subagent_marks: &[
        Mark::Prompt(
            "",
            "You operate in non-interactive mode: do not ask the user",
        ),
        Mark::Prompt("You are a forked worker process", ""),
        // The helpers that tend its memory and skills.
        Mark::Prompt("You are now acting as the managed memory", ""),
        Mark::Prompt("You are performing a managed memory", ""),
        Mark::Prompt("You are saving one explicit durable memory", ""),
        Mark::Prompt("You are reviewing this conversation to extract", ""),
    ],
    // The summary has no opening of its own, and the model is made to answer it so.
    compaction_openings: &["Got it. Thanks for the additional context!"],
    ..Profile::NONE
};
