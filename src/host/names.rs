//! The settings with which a user names the host's shell and file tools.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::names::named;

/// Values for a tool's other arguments, which every translated call gets.
pub(crate) type Fixed = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolNames {
    pub(crate) shell: Option<ShellName>,
    pub(crate) read: Option<ReadName>,
    pub(crate) write: Option<WriteName>,
    pub(crate) edit: Option<EditName>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `name` and `argument`")]
pub(crate) struct ShellName {
    pub(crate) name: String,
    pub(crate) argument: String,
    /// Unset, it is POSIX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<ShellKind>,
    #[serde(default, skip_serializing_if = "Fixed::is_empty")]
    pub(crate) fixed: Fixed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `name` and `path`")]
pub(crate) struct ReadName {
    pub(crate) name: String,
    pub(crate) path: String,
    #[serde(default, skip_serializing_if = "Fixed::is_empty")]
    pub(crate) fixed: Fixed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `name`, `path` and `content`"
)]
pub(crate) struct WriteName {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) content: String,
    #[serde(default, skip_serializing_if = "Fixed::is_empty")]
    pub(crate) fixed: Fixed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `name`, `path`, `old` and `new`"
)]
pub(crate) struct EditName {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) old: String,
    pub(crate) new: String,
    #[serde(default, skip_serializing_if = "Fixed::is_empty")]
    pub(crate) fixed: Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShellKind {
    Posix,
    PowerShell,
}

named!(ShellKind, "kind of shell", { Posix => "posix", PowerShell => "powershell" });
