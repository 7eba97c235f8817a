//! A tool that reads a file.

use super::{PATH, PATHS, ToolFit, range::LineRange};
use crate::{
    host::{
        CatalogTool, names::ReadName, profile::KnownReadTool, schema::ToolSchema,
        template::CallTemplate, words::says,
    },
    minimal::editor::Lines,
    wire::{Renamed, json::quote},
};

const SUMMARY: &str = "View a file";

#[derive(Clone, Debug)]
pub(in crate::host) struct ReadTool {
    /// The object that takes the path.
    template: CallTemplate,
    pub(super) path: String,
    range: Option<LineRange>,
    form: PathForm,
    pub(in crate::host) lists_folders: bool,
}

#[derive(Clone, Debug)]
enum PathForm {
    OneFile,
    /// The path is one of a list.
    Paths,
    /// The object is one of a list, which is this argument of this tool.
    Objects(CallTemplate, String),
}

impl ReadTool {
    pub(super) fn new(
        tool: &CatalogTool<'_, '_>,
        named: Option<&ReadName>,
        known: Option<KnownReadTool>,
    ) -> ToolFit<Self> {
        let (named, fixed) = named.map(|named| (&named.path, &named.fixed)).unzip();
        let (name, about) = (tool.name(), tool.entry.description());
        let own = tool.schema().choosing("view").fixing(fixed);
        let (schema, path, form) = if let Some(path) = own.text(named, PATH) {
            (own, path, PathForm::OneFile)
        } else {
            let list = named.map_or_else(|| own.like(PATHS), |name| own.named(name))?;
            let argument = list.name.clone();
            if list.takes_texts() {
                (own, argument, PathForm::Paths)
            } else {
                let item = ToolSchema::read(list.item()).fixing(fixed);
                let path = item.text(None, PATH)?;
                let template = CallTemplate::new(name, &own, &[&argument]).ok()?;
                (item, path, PathForm::Objects(template, argument))
            }
        };
        let range = LineRange::find(&schema, &about, known.map(|known| known.first_line));
        let always_given = range.iter().flat_map(|range| range.arguments(None));
        let given: Vec<_> = always_given.map(|(name, _)| name).chain([&*path]).collect();
        let folders = [
            "file or directory",
            "file or folder",
            "file or a directory",
            "files and directories",
            "`path` is a directory",
        ];
        let template = match CallTemplate::new(name, &schema, &given) {
            Ok(template) => template,
            Err(_) if matches!(form, PathForm::Objects(..)) => return None,
            Err(unfilled) => return Some(Err(unfilled.advice("read_tool", &[("path", &path)]))),
        };
        Some(Ok(Self {
            template,
            lists_folders: known
                .map_or_else(|| says(&about, &folders), |known| known.lists_folders),
            path,
            range,
            form,
        }))
    }

    /// A tool that takes no range shows the whole file.
    pub(in crate::host) fn call(&self, path: &str, lines: Option<Lines>) -> Renamed {
        let path = match self.form {
            PathForm::Paths => format!("[{}]", quote(path)),
            PathForm::OneFile | PathForm::Objects(..) => quote(path),
        };
        let mut given = vec![(self.path.as_str(), path)];
        given.extend(self.range.iter().flat_map(|range| range.arguments(lines)));
        let call = self.template.call(&given, SUMMARY);
        match &self.form {
            PathForm::Objects(tool, list) => {
                tool.call(&[(list, format!("[{}]", call.arguments))], SUMMARY)
            }
            PathForm::OneFile | PathForm::Paths => call,
        }
    }
}
