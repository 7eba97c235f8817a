//! A tool that replaces the one match of a text in a file.

use super::{PATH, ToolFit, exactness};
use crate::{
    host::{CatalogTool, names::EditName, schema::ToolSchema, template::CallTemplate},
    wire::{Renamed, json::quote},
};

const SUMMARY: &str = "Replace text in a file";
const REPLACE_ALL: &str = "replaceall allowmultiple";

#[derive(Clone, Debug)]
pub(in crate::host) struct EditTool {
    pub(super) path: String,
    replacement: Replacement,
    /// The tool and its argument, where replacements go in a list.
    list: Option<(CallTemplate, String)>,
}

/// The object that takes the two texts.
#[derive(Clone, Debug)]
struct Replacement {
    template: CallTemplate,
    old: String,
    new: String,
    /// A flag for replacing every match, where it can't be left out or is on by default.
    replace_all: Option<String>,
}

impl EditTool {
    pub(super) fn new(tool: &CatalogTool<'_, '_>, named: Option<&EditName>) -> ToolFit<Self> {
        let (name, fixed) = (tool.name(), named.map(|named| &named.fixed));
        let schema = tool.schema().choosing("str_replace").fixing(fixed);
        let path = schema.text(named.map(|named| &named.path), PATH)?;
        if let Some(replacement) = Replacement::find(name, &schema, named, &path) {
            return Some(replacement.map(|replacement| Self {
                path,
                replacement,
                list: None,
            }));
        }
        schema.arguments().iter().find_map(|list| {
            let template = CallTemplate::new(name, &schema, &[&path, &list.name]).ok()?;
            let item = ToolSchema::read(list.item()).fixing(fixed);
            Some(Ok(Self {
                replacement: Replacement::find(name, &item, named, "")?.ok()?,
                list: Some((template, list.name.clone())),
                path: path.clone(),
            }))
        })
    }

    /// Accepts an unknown tool only if its description says that it needs one exact, unique match.
    pub(super) fn if_exact(tool: &CatalogTool<'_, '_>) -> ToolFit<Self> {
        let (definition, has_flag) = (tool.entry.raw.0, tool.schema().like(REPLACE_ALL).is_some());
        if !exactness::needs_one_match(definition, has_flag) || exactness::is_loose(definition) {
            return None;
        }
        Self::new(tool, None)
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
            Some((template, list)) => {
                let one = replacement.template.call(&given, SUMMARY).arguments;
                template.call(&[path, (list, format!("[{one}]"))], SUMMARY)
            }
            None => {
                given.insert(0, path);
                replacement.template.call(&given, SUMMARY)
            }
        }
    }
}

impl Replacement {
    fn find(
        name: &str,
        schema: &ToolSchema<'_>,
        named: Option<&EditName>,
        path: &str,
    ) -> ToolFit<Self> {
        let old = schema.text(
            named.map(|named| &named.old),
            "oldstring oldstr oldtext old search find before",
        )?;
        let new = schema.text(
            named.map(|named| &named.new),
            "newstring newstr newtext new replace replacement after",
        )?;
        let flag = schema.like(REPLACE_ALL).filter(|flag| flag.needs_false());
        let replace_all = flag.map(|flag| flag.name.clone());
        let given = [path, &old, &new, replace_all.as_deref().unwrap_or_default()];
        Some(match CallTemplate::new(name, schema, &given) {
            Ok(template) => Ok(Self {
                template,
                old,
                new,
                replace_all,
            }),
            Err(unfilled) => {
                Err(unfilled.advice("edit_tool", &[("path", path), ("old", &old), ("new", &new)]))
            }
        })
    }
}
