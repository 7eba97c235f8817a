//! Claude Code 2.1.358.

use crate::host::profile::{KnownReadTool, Mark, Profile};

const BILLING_LINE: &str = "x-anthropic-billing-header";

pub(super) const PROFILE: Profile = Profile {
    name: "claude-code",
    marks: &[
        Mark::UserAgent("claude-cli/"),
        Mark::Prompt(BILLING_LINE, ""),
    ],
    // On Windows it is Git Bash, and PowerShell is another tool.
    posix_shell: Some("Bash"),
    read: Some(KnownReadTool::files("Read")),
    edit: Some("Edit"),
    // `Write` says that it refuses an unread file, but under DeepSeek's model names it overwrites.
    write: None,
    // Its records of `/clear` and other local commands. A skill's begins with `<command-message>`,
    // holds what the user typed, and stays.
    leading_markers: &[
        ("<local-command-caveat>", "</local-command-caveat>"),
        ("<command-name>", "</command-args>"),
        ("<local-command-stdout>", "</local-command-stdout>"),
        ("<local-command-stderr>", "</local-command-stderr>"),
    ],
    attachments: &[
        "Called the ",
        "Result of calling the ",
        "The user selected the ",
    ],
    subagent_marks: &[Mark::Prompt(BILLING_LINE, "cc_is_subagent=true")],
    session_header: Some("x-claude-code-session-id"),
    asks_quick_questions: true,
    compaction_openings: &["This session is being continued from a previous conversation"],
    ..Profile::NONE
};
