//! What was learned of an agent by running it, and can't be read from its catalog.

use std::borrow::Cow;

use http::{HeaderMap, header};

#[derive(Debug)]
pub(super) struct Profile {
    pub(super) name: &'static str,
    /// Signs that a request comes from this agent. One match is enough.
    pub(super) marks: &'static [Mark],
    /// A shell that is POSIX on every system, whatever its description mentions.
    pub(super) posix_shell: Option<&'static str>,
    /// For an agent that uses cmd.exe on Windows without saying so: the tag after which its task
    /// names the system.
    pub(super) cmd_system_tag: Option<&'static str>,
    /// What its user can do when its shell is cmd.exe.
    pub(super) cmd_advice: &'static str,
    pub(super) read: Option<KnownReadTool>,
    /// A tool that was seen to need one exact, unique match.
    pub(super) edit: Option<&'static str>,
    /// A tool that says it is exact, and was seen to apply a near miss.
    pub(super) loose_edit: Option<&'static str>,
    /// A tool that was seen to refuse to overwrite an unread file.
    pub(super) write: Option<&'static str>,
    /// How it opens and closes the text parts that are its own and not the user's.
    pub(super) context_parts: &'static [(&'static str, &'static str)],
    /// The markers of its blocks that come before the user's words, in the same text or not.
    pub(super) leading_markers: &'static [(&'static str, &'static str)],
    /// How it opens a text that it sends only after a compaction, in the user's voice or the model's.
    pub(super) compaction_openings: &'static [&'static str],
    /// The markers of a note on its mode. It never rewrites one: a new note replaces the old.
    pub(super) mode_note: Option<(&'static str, &'static str)>,
    /// How it opens the reminders that carry what the user attached.
    pub(super) attachments: &'static [&'static str],
    pub(super) subagent_marks: &'static [Mark],
    pub(super) session_header: Option<&'static str>,
    /// Whether it asks short questions on the side, and gives up on them if the model thinks.
    pub(super) asks_quick_questions: bool,
}

impl Profile {
    pub(super) const NONE: Self = Self {
        name: "",
        marks: &[],
        posix_shell: None,
        cmd_system_tag: None,
        cmd_advice: "give the agent Git Bash or PowerShell as its shell",
        read: None,
        edit: None,
        loose_edit: None,
        write: None,
        context_parts: &[],
        leading_markers: &[],
        compaction_openings: &[],
        mode_note: None,
        attachments: &[],
        subagent_marks: &[],
        session_header: None,
        asks_quick_questions: false,
    };
}

#[derive(Clone, Copy, Debug)]
pub(super) struct KnownReadTool {
    pub(super) name: &'static str,
    /// The number that its range gives a file's first line.
    pub(super) first_line: u64,
    pub(super) lists_folders: bool,
}

impl KnownReadTool {
    pub(super) const fn files(name: &'static str) -> Self {
        Self {
            name,
            first_line: 1,
            lists_folders: false,
        }
    }

    pub(super) const fn files_and_folders(name: &'static str) -> Self {
        Self {
            lists_folders: true,
            ..Self::files(name)
        }
    }
}

#[derive(Debug)]
pub(super) enum Mark {
    Header(&'static str),
    /// The start of the `User-Agent`.
    UserAgent(&'static str),
    /// An instruction that starts with the first text, and holds the second.
    Prompt(&'static str, &'static str),
}

impl Mark {
    pub(super) fn is_on(&self, headers: &HeaderMap, instructions: &[Cow<'_, str>]) -> bool {
        match *self {
            Self::Header(name) => headers.contains_key(name),
            Self::UserAgent(start) => headers
                .get(header::USER_AGENT)
                .is_some_and(|agent| agent.as_bytes().starts_with(start.as_bytes())),
            Self::Prompt(start, inside) => instructions
                .iter()
                .any(|text| text.trim_start().starts_with(start) && text.contains(inside)),
        }
    }
}
