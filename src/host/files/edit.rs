//! A tool that replaces the one match of a text in a file.

use super::PATH;
use crate::{
    host::{
        Tool,
        names::EditName,
        schema::{Callee, Schema},
        words::says,
    },
    wire::{Renamed, json::quote},
};

const SUMMARY: &str = "Replace text in a file";
const REPLACE_ALL: &str = "replaceall allowmultiple";

#[derive(Clone, Debug)]
pub(in crate::host) struct Editing {
    pub(super) path: String,
    replacement: Replacement,
    /// The tool and its argument, where replacements go in a list.
    list: Option<(Callee, String)>,
}

/// The object that takes the two texts.
#[derive(Clone, Debug)]
struct Replacement {
    callee: Callee,
    old: String,
    new: String,
    /// A flag for replacing every match, where it can't be left out or is on by default.
    replace_all: Option<String>,
}

impl Editing {
    pub(super) fn new(tool: &Tool<'_, '_>, named: Option<&EditName>) -> Option<Self> {
        let (name, schema) = (tool.name(), tool.schema().choosing("str_replace"));
        let path = schema.text(named.map(|it| &it.path), PATH)?;
        if let Some(replacement) = Replacement::find(name, &schema, named, &path) {
            return Some(Self {
                path,
                replacement,
                list: None,
            });
        }
        schema.arguments().iter().find_map(|list| {
            let callee = schema.callee(name, &[&path, &list.name]).ok()?;
            Some(Self {
                replacement: Replacement::find(name, &Schema::read(list.item()), named, "")?,
                list: Some((callee, list.name.clone())),
                path: path.clone(),
            })
        })
    }

    /// For a tool that nobody has vouched for: it must say that it needs one unique match.
    pub(super) fn if_unique(tool: &Tool<'_, '_>) -> Option<Self> {
        let says = |phrases| says(tool.entry.raw.0, phrases);
        let has_flag = tool.schema().like(REPLACE_ALL).is_some();
        let needs_one = says(&[
            "unique",
            "exactly once",
            "exactly one",
            "only once",
            "multiple times",
            "more context",
        ]) && !says(&[
            "need not be unique",
            "not need to be unique",
            "not have to be unique",
        ]);
        let takes_first = says(&["first occurrence", "first match", "first instance"]);
        let takes_all = says(&[
            "all occurrences",
            "every occurrence",
            "all matches",
            "every match",
        ]);
        // With such a flag, every match is what the flag is for.
        let is_unique = needs_one && !takes_first && (has_flag || !takes_all);
        Self::new(tool, None).filter(|_| is_unique && !says(&["regex", "regular expression"]))
    }

    pub(in crate::host) fn call(&self, path: &str, old: &str, new: &str) -> Renamed {
        let replacement = &self.replacement;
        let path = (self.path.as_str(), quote(path));
        let mut given = vec![
            (&*replacement.old, quote(old)),
            (&*replacement.new, quote(new)),
        ];
        given.extend(
            replacement
                .replace_all
                .as_deref()
                .map(|flag| (flag, "false".into())),
        );
        match &self.list {
            Some((callee, list)) => {
                let one = replacement.callee.call(&given, SUMMARY).arguments;
                callee.call(&[path, (list, format!("[{one}]"))], SUMMARY)
            }
            None => {
                given.insert(0, path);
                replacement.callee.call(&given, SUMMARY)
            }
        }
    }
}

impl Replacement {
    fn find(name: &str, schema: &Schema<'_>, named: Option<&EditName>, path: &str) -> Option<Self> {
        let old = schema.text(
            named.map(|it| &it.old),
            "oldstring oldstr oldtext old search find",
        )?;
        let new = schema.text(
            named.map(|it| &it.new),
            "newstring newstr newtext new replace replacement",
        )?;
        let flag = schema.like(REPLACE_ALL).filter(|flag| flag.needs_false());
        let replace_all = flag.map(|flag| flag.name.clone());
        let given = [path, &old, &new, replace_all.as_deref().unwrap_or_default()];
        Some(Self {
            callee: schema.callee(name, &given).ok()?,
            old,
            new,
            replace_all,
        })
    }
}
