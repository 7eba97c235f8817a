//! A tool that writes a file, and refuses to overwrite one that has not been read.

use super::PATH;
use crate::{
    host::{Tool, names::WriteName, schema::Callee},
    wire::{Renamed, json::quote},
};

#[derive(Clone, Debug)]
pub(in crate::host) struct Writing {
    callee: Callee,
    pub(super) path: String,
    content: String,
}

impl Writing {
    pub(super) fn new(tool: &Tool<'_, '_>, named: Option<&WriteName>) -> Option<Self> {
        let schema = tool.schema();
        let path = schema.text(named.map(|it| &it.path), PATH)?;
        let content = schema.text(
            named.map(|it| &it.content),
            "content contents text filetext",
        )?;
        Some(Self {
            callee: schema.callee(tool.name(), &[&path, &content]).ok()?,
            path,
            content,
        })
    }

    pub(in crate::host) fn call(&self, path: &str, text: &str) -> Renamed {
        let given = [(&*self.path, quote(path)), (&*self.content, quote(text))];
        self.callee.call(&given, "Create a file")
    }
}
