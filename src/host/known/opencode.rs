//! opencode 1.19.5. Its `bash` may be PowerShell, and then says so.

use crate::host::profile::{KnownReadTool, Mark, Profile};

pub(super) const PROFILE: Profile = Profile {
    name: "opencode",
    marks: &[
        Mark::UserAgent("opencode/"),
        Mark::Prompt("You are opencode", ""),
    ],
    cmd_advice: "in the agent's own settings, set `shell` to Git Bash or PowerShell",
    read: Some(KnownReadTool::files_and_folders("read")),
    loose_edit: Some("edit"),
    // `write` says that it refuses an unread file, but it overwrites.
    write: None,
    subagent_marks: &[
        Mark::Header("x-parent-session-id"),
        Mark::Header("x-opencode-parent-session-id"),
    ],
    session_header: Some("x-session-id"),
    // The summary is the model's answer to this.
    compaction_openings: &["What did we do so far?"],
    ..Profile::NONE
};
