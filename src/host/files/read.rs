//! A tool that reads a file.

use super::{Fitting, PATH, PATHS, range::Range};
use crate::{
    host::{Tool, callee::Callee, names::ReadName, profile::Reads, schema::Schema, words::says},
    minimal::editor::Lines,
    wire::{Renamed, json::quote},
};

const SUMMARY: &str = "View a file";

#[derive(Clone, Debug)]
pub(in crate::host) struct Reading {
    /// The object that takes the path.
    callee: Callee,
    pub(super) path: String,
    range: Option<Range>,
    form: Form,
    pub(in crate::host) lists_folders: bool,
}

#[derive(Clone, Debug)]
enum Form {
    OneFile,
    /// The path is one of a list.
    Paths,
    /// The object is one of a list, which is this argument of this tool.
    Objects(Callee, String),
}

impl Reading {
    pub(super) fn new(
        tool: &Tool<'_, '_>,
        named: Option<&ReadName>,
        known: Option<Reads>,
    ) -> Fitting<Self> {
        let (named, fixed) = named.map(|it| (&it.path, &it.fixed)).unzip();
        let (name, about) = (tool.name(), tool.entry.description());
        let own = tool.schema().choosing("view").fixing(fixed);
        let (schema, path, form) = if let Some(path) = own.text(named, PATH) {
            (own, path, Form::OneFile)
        } else {
            let list = named.map_or_else(|| own.like(PATHS), |name| own.named(name))?;
            let argument = list.name.clone();
            if list.takes_texts() {
                (own, argument, Form::Paths)
            } else {
                let item = Schema::read(list.item()).fixing(fixed);
                let path = item.text(None, PATH)?;
                let callee = Callee::new(name, &own, &[&argument]).ok()?;
                (item, path, Form::Objects(callee, argument))
            }
        };
        let range = Range::find(&schema, &about, known.map(|known| known.first_line));
        let always_given = range.iter().flat_map(|range| range.arguments(None));
        let given: Vec<_> = always_given.map(|(name, _)| name).chain([&*path]).collect();
        let folders = [
            "file or directory",
            "file or folder",
            "file or a directory",
            "files and directories",
            "`path` is a directory",
        ];
        let callee = match Callee::new(name, &schema, &given) {
            Ok(callee) => callee,
            Err(_) if matches!(form, Form::Objects(..)) => return None,
            Err(unfilled) => return Some(Err(unfilled.advice("read_tool", &[("path", &path)]))),
        };
        Some(Ok(Self {
            callee,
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
            Form::Paths => format!("[{}]", quote(path)),
            Form::OneFile | Form::Objects(..) => quote(path),
        };
        let mut given = vec![(self.path.as_str(), path)];
        given.extend(self.range.iter().flat_map(|range| range.arguments(lines)));
        let call = self.callee.call(&given, SUMMARY);
        match &self.form {
            Form::Objects(tool, list) => {
                tool.call(&[(list, format!("[{}]", call.arguments))], SUMMARY)
            }
            Form::OneFile | Form::Paths => call,
        }
    }
}
