//! What a chat saves about its shell, so that a later call finds the state that it was written for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::saved::Schema;

/// By the name of the tool that ran the shell.
pub(crate) type ShellRecords = BTreeMap<String, ShellRecord>;

/// A shell as its latest call left it. Variables may hold secrets, so their values are never saved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ShellRecord {
    pub(crate) schema: Schema,
    /// A digest of that call's id and arguments.
    pub(crate) call: String,
    /// The random id of the bash process, if one was left running.
    pub(crate) process: Option<String>,
    /// `None` until the shell may have left the workspace's root.
    pub(crate) folder: Option<String>,
    /// Where `cd -` leads.
    pub(crate) previous_folder: Option<String>,
    /// Whether it may hold what can't be restored, such as variables, functions, options or jobs.
    pub(crate) has_more_state: bool,
    /// Whether the later calls of that call's reply were written for a state that is gone.
    pub(crate) halts_reply: bool,
}
