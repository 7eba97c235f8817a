//! A tool that writes a file, and refuses to overwrite one that has not been read.

use super::{Fitting, PATH};
use crate::{
    host::{Tool, callee::Callee, names::WriteName},
    wire::{Renamed, json::quote},
};

#[derive(Clone, Debug)]
pub(in crate::host) struct Writing {
    callee: Callee,
    pub(super) path: String,
    content: String,
}

impl Writing {
    pub(super) fn new(tool: &Tool<'_, '_>, named: Option<&WriteName>) -> Fitting<Self> {
        let schema = tool
            .schema()
            .choosing("create")
            .fixing(named.map(|it| &it.fixed));
        let path = schema.text(named.map(|it| &it.path), PATH)?;
        let content = schema.text(
            named.map(|it| &it.content),
            "content contents text filetext",
        )?;
        Some(
            match Callee::new(tool.name(), &schema, &[&path, &content]) {
                Ok(callee) => Ok(Self {
                    callee,
                    path,
                    content,
                }),
                Err(unfilled) => {
                    Err(unfilled.advice("write_tool", &[("path", &path), ("content", &content)]))
                }
            },
        )
    }

    pub(in crate::host) fn call(&self, path: &str, text: &str) -> Renamed {
        let given = [(&*self.path, quote(path)), (&*self.content, quote(text))];
        self.callee.call(&given, "Create a file")
    }
}
