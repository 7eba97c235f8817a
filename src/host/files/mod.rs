//! Finds the caller's own tools for reading, writing and editing files.
//!
//! `read`, `write` and `edit` each fit one kind of tool and write calls to it. `range` handles a
//! read tool's line arguments, and `exactness` judges whether an edit tool matches text exactly.

mod edit;
mod exactness;
mod range;
mod read;
mod write;

pub(super) use edit::EditTool;
pub(super) use read::ReadTool;
pub(super) use write::WriteTool;

use super::{
    CatalogTool,
    names::ToolNames,
    profile::Profile,
    words::{any_among, is_among},
};

/// The usual names of the argument that takes a file's path.
const PATH: &str = "path filepath file filename absolutepath targetfile";
const PATHS: &str = "paths filepaths files";
/// The verbs in the names of tools that change files.
const CHANGES: &str = "write create save edit editor multiedit replace patch diff insert modify update \
                       apply search find";

/// A tool for a job, and how to call it if that is known and safe.
#[derive(Clone, Debug)]
pub(super) struct Offered<T> {
    pub(super) name: String,
    pub(super) usable: Option<T>,
    /// The setting that would make it usable.
    advice: Option<String>,
}

/// Whether a tool fits a job: `None` if it can't do it, and `Err` with advice for the user if it
/// only lacks values for required arguments.
type ToolFit<T> = Option<Result<T, String>>;

#[derive(Clone, Debug)]
pub(super) struct Files {
    pub(super) read: Option<Offered<ReadTool>>,
    pub(super) write: Option<Offered<WriteTool>>,
    pub(super) edit: Option<Offered<EditTool>>,
}

impl Files {
    /// For each job, takes the tool named in the settings, then the profile's, then the best guess
    /// from the catalog. A named tool that the request does not offer is ignored.
    pub(super) fn find(
        tools: &[CatalogTool<'_, '_>],
        names: &ToolNames,
        profile: &Profile,
    ) -> Self {
        let tool = |name: &str| CatalogTool::named(tools, name);

        let read = if let Some(named) = &names.read
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, ReadTool::new(tool, Some(named), None)))
        } else if let Some(tool) = profile.read.and_then(|read| tool(read.name)) {
            Some(offered(tool, ReadTool::new(tool, None, profile.read)))
        } else {
            best(tools, reads, |tool| ReadTool::new(tool, None, None))
        };

        let write = if let Some(named) = &names.write
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, WriteTool::new(tool, Some(named))))
        } else if let Some(tool) = profile.write.and_then(tool) {
            Some(offered(tool, WriteTool::new(tool, None)))
        } else {
            // An unknown write tool is never used: some that claim to refuse an unread file
            // overwrite it.
            best(tools, |tool| changes(tool, "write create save"), |_| None)
        };

        let edit = if let Some(named) = &names.edit
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, EditTool::new(tool, Some(named))))
        } else if let Some(tool) = profile.edit.and_then(tool) {
            Some(offered(tool, EditTool::new(tool, None)))
        } else if let Some(tool) = profile.loose_edit.and_then(tool) {
            Some(offered(tool, None))
        } else {
            let verbs = "edit editor multiedit replace patch diff insert modify update";
            best(tools, |tool| changes(tool, verbs), EditTool::if_exact)
        };
        Self { read, write, edit }
    }

    /// The names under which the usable tools take a path.
    pub(super) fn path_arguments(&self) -> Vec<&str> {
        let paths = [
            usable(&self.read).map(|tool| &tool.path),
            usable(&self.write).map(|tool| &tool.path),
            usable(&self.edit).map(|tool| &tool.path),
        ];
        paths.into_iter().flatten().map(String::as_str).collect()
    }

    pub(super) fn advice(&self) -> Option<String> {
        let all = [
            self.read.as_ref().map(|tool| &tool.advice),
            self.write.as_ref().map(|tool| &tool.advice),
            self.edit.as_ref().map(|tool| &tool.advice),
        ];
        let lines: Vec<_> = all.into_iter().flatten().flatten().cloned().collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub(super) fn has_any(&self) -> bool {
        self.read.is_some() || self.write.is_some() || self.edit.is_some()
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.read.is_some() && self.write.is_none() && self.edit.is_none()
    }
}

pub(super) fn usable<T>(offered: &Option<Offered<T>>) -> Option<&T> {
    offered.as_ref()?.usable.as_ref()
}

pub(super) fn name<T>(offered: &Option<Offered<T>>) -> Option<&str> {
    Some(&offered.as_ref()?.name)
}

fn offered<T>(tool: &CatalogTool<'_, '_>, fitting: ToolFit<T>) -> Offered<T> {
    let (usable, advice) = match fitting.transpose() {
        Ok(usable) => (usable, None),
        Err(advice) => (None, Some(advice)),
    };
    Offered {
        name: tool.name().to_owned(),
        usable,
        advice,
    }
}

/// The first usable tool for a job, or else the first.
fn best<T>(
    tools: &[CatalogTool<'_, '_>],
    does_job: impl Fn(&CatalogTool<'_, '_>) -> bool,
    fit: impl Fn(&CatalogTool<'_, '_>) -> ToolFit<T>,
) -> Option<Offered<T>> {
    let candidates = tools.iter().filter(|tool| does_job(tool));
    let candidates = candidates.map(|tool| offered(tool, fit(tool)));
    candidates.min_by_key(|candidate| candidate.usable.is_none())
}

fn reads(tool: &CatalogTool<'_, '_>) -> bool {
    const VERBS: &str = "read reader view cat open get show readfile";
    let is_named_so = is_made_of(tool, VERBS) && any_among(&tool.words, VERBS);
    let is_editor = || is_made_of(tool, CHANGES) && tool.schema().offers("view");
    (is_named_so || is_editor()) && is_about_files(tool)
}

fn changes(tool: &CatalogTool<'_, '_>, verbs: &str) -> bool {
    is_made_of(tool, CHANGES)
        && any_among(&tool.words, verbs)
        && (any_among(&tool.words, "patch") || is_about_files(tool))
}

/// Whether the tool's name has only these verbs and file nouns. A name with another word, such as
/// `github_update_file`, is for remote files.
fn is_made_of(tool: &CatalogTool<'_, '_>, verbs: &str) -> bool {
    const NOUNS: &str = "fs file files text content contents local workspace many multiple multi single \
                         tool range line lines block str string based new existing in into to and or";
    let mut words = tool.words.iter();
    words.all(|word| is_among(word, verbs) || is_among(word, NOUNS))
}

fn is_about_files(tool: &CatalogTool<'_, '_>) -> bool {
    let schema = tool.schema();
    schema.like(PATH).or(schema.like(PATHS)).is_some() || any_among(&tool.words, "file files")
}
