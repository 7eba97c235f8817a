//! The caller's own tools for files.

mod edit;
mod exactness;
mod range;
mod read;
mod write;

pub(super) use edit::Editing;
pub(super) use read::Reading;
pub(super) use write::Writing;

use super::{
    Tool,
    names::Names,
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

/// `None` for a tool that can't do the job, and advice for one that only lacks fixed values.
type Fitting<T> = Option<Result<T, String>>;

#[derive(Clone, Debug)]
pub(super) struct Files {
    pub(super) read: Option<Offered<Reading>>,
    pub(super) write: Option<Offered<Writing>>,
    pub(super) edit: Option<Offered<Editing>>,
}

impl Files {
    /// The user's word goes before the profile's, and that before the rules. A named tool that a
    /// request does not offer counts as not named.
    pub(super) fn find(tools: &[Tool<'_, '_>], names: &Names, profile: &Profile) -> Self {
        let tool = |name: &str| Tool::named(tools, name);

        let read = if let Some(named) = &names.read
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, Reading::new(tool, Some(named), None)))
        } else if let Some(tool) = profile.read.and_then(|read| tool(read.name)) {
            Some(offered(tool, Reading::new(tool, None, profile.read)))
        } else {
            best(tools, reads, |tool| Reading::new(tool, None, None))
        };

        let write = if let Some(named) = &names.write
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, Writing::new(tool, Some(named))))
        } else if let Some(tool) = profile.write.and_then(tool) {
            Some(offered(tool, Writing::new(tool, None)))
        } else {
            // No description is trusted: tools that say they refuse were seen to overwrite.
            best(tools, |tool| changes(tool, "write create save"), |_| None)
        };

        let edit = if let Some(named) = &names.edit
            && let Some(tool) = tool(&named.name)
        {
            Some(offered(tool, Editing::new(tool, Some(named))))
        } else if let Some(tool) = profile.edit.and_then(tool) {
            Some(offered(tool, Editing::new(tool, None)))
        } else if let Some(tool) = profile.loose_edit.and_then(tool) {
            Some(offered(tool, None))
        } else {
            let verbs = "edit editor multiedit replace patch diff insert modify update";
            best(tools, |tool| changes(tool, verbs), Editing::if_exact)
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

fn offered<T>(tool: &Tool<'_, '_>, fitting: Fitting<T>) -> Offered<T> {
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
    tools: &[Tool<'_, '_>],
    does_job: impl Fn(&Tool<'_, '_>) -> bool,
    fit: impl Fn(&Tool<'_, '_>) -> Fitting<T>,
) -> Option<Offered<T>> {
    let candidates = tools.iter().filter(|tool| does_job(tool));
    let candidates = candidates.map(|tool| offered(tool, fit(tool)));
    candidates.min_by_key(|candidate| candidate.usable.is_none())
}

fn reads(tool: &Tool<'_, '_>) -> bool {
    const VERBS: &str = "read reader view cat open get show readfile";
    let is_named_so = is_made_of(tool, VERBS) && any_among(&tool.words, VERBS);
    let is_editor = || is_made_of(tool, CHANGES) && tool.schema().offers("view");
    (is_named_so || is_editor()) && is_about_files(tool)
}

fn changes(tool: &Tool<'_, '_>, verbs: &str) -> bool {
    is_made_of(tool, CHANGES)
        && any_among(&tool.words, verbs)
        && (any_among(&tool.words, "patch") || is_about_files(tool))
}

/// A name with any other word, such as `github_update_file`, is for files that are elsewhere.
fn is_made_of(tool: &Tool<'_, '_>, verbs: &str) -> bool {
    const NOUNS: &str = "fs file files text content contents local workspace many multiple multi single \
                         tool range line lines block str string based new existing in into to and or";
    let mut words = tool.words.iter();
    words.all(|word| is_among(word, verbs) || is_among(word, NOUNS))
}

fn is_about_files(tool: &Tool<'_, '_>) -> bool {
    let schema = tool.schema();
    schema.like(PATH).or(schema.like(PATHS)).is_some() || any_among(&tool.words, "file files")
}
