//! The user's word on which of a host's tools does what.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `name` and `path`")]
pub(crate) struct ReadName {
    pub(crate) name: String,
    pub(crate) path: String,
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
}
