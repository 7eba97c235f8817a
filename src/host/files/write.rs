//! A tool that writes a file, and refuses to overwrite one that has not been read.

use super::{PATH, ToolFit};
use crate::{
    host::{CatalogTool, names::WriteName, template::CallTemplate},
    wire::{Renamed, json::quote},
};

#[derive(Clone, Debug)]
pub(in crate::host) struct WriteTool {
    template: CallTemplate,
    pub(super) path: String,
    content: String,
}

impl WriteTool {
    pub(super) fn new(tool: &CatalogTool<'_, '_>, named: Option<&WriteName>) -> ToolFit<Self> {
        let schema = tool
            .schema()
            .choosing("create")
            .fixing(named.map(|named| &named.fixed));
        let path = schema.text(named.map(|named| &named.path), PATH)?;
        let content = schema.text(
            named.map(|named| &named.content),
            "content contents text filetext",
        )?;
        Some(
            match CallTemplate::new(tool.name(), &schema, &[&path, &content]) {
                Ok(template) => Ok(Self {
                    template,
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
        self.template.call(&given, "Create a file")
    }
}
