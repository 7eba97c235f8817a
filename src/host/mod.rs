//! What the caller's agent is: its shell, its file tools, its context and its subagents.
//!
//! [`Caller`] is the entry point, built once for each request. A known agent has a `profile` in
//! `known`. Any other is fitted by rules over its tool catalog, and `names` holds the user's
//! overrides.
//!
//! - Finding tools: `shell` (with `shell_signs` and `shell_language`) and `files`. Both read a tool's
//!   `schema`, and match `words` in its name and description. `report` shows users the result.
//! - Translating calls: `translation` maps Minimal's calls to those tools. `editor` handles
//!   `str_replace_editor`, and falls back on a shell `script`. `template` and `filler` write the
//!   arguments.
//! - Reading the conversation: `context` and `marker` find injected blocks, `compaction` finds
//!   summaries, and `plan` finds plan mode.

mod compaction;
mod context;
mod editor;
mod files;
mod filler;
mod known;
mod marker;
pub(crate) mod names;
mod plan;
mod profile;
mod report;
mod schema;
mod script;
mod shell;
mod shell_language;
mod shell_signs;
mod template;
mod translation;
mod words;

pub(crate) use compaction::is_compacted;
pub(crate) use context::{ContextMarkers, InjectedContext};
use editor::EditorTranslator;
use files::{Files, Offered};
use http::{HeaderMap, HeaderValue};
use known::KNOWN;
use names::ToolNames;
pub(crate) use plan::PlanPhrases;
use profile::{Mark, Profile};
pub use report::Host;
use schema::ToolSchema;
pub(crate) use shell::NoShell;
use shell::ShellTool;
use translation::{PastCalls, Translation};

use crate::{
    minimal::EDITOR,
    wire::{
        CallMap,
        json::Object,
        request::{CatalogEntry, Request},
    },
};

/// The agent that sent one request.
pub(crate) struct Caller<'r, 'a> {
    pub(crate) catalog: &'r [CatalogEntry<'a>],
    pub(crate) shell: Result<ShellTool, NoShell>,
    /// The agent's name, if the request is marked as coming from one of its subagents or helpers.
    pub(crate) subagent_of: Option<&'static str>,
    profile: Option<&'static Profile>,
    files: Files,
}

impl<'r, 'a> Caller<'r, 'a> {
    pub(crate) fn of(request: &'r Request<'a>, headers: &HeaderMap, names: &ToolNames) -> Self {
        let instructions = request.written_instructions();
        let has_any = |marks: &[Mark]| marks.iter().any(|mark| mark.is_on(headers, &instructions));
        let parent = KNOWN.iter().find(|known| has_any(known.subagent_marks));
        let profile = KNOWN.iter().find(|known| has_any(known.marks)).or(parent);
        let facts = profile.unwrap_or(&Profile::NONE);

        let catalog = &request.catalog;
        let tools: Vec<_> = catalog.iter().map(CatalogTool::new).collect();
        Self {
            shell: match &names.shell {
                Some(named) => ShellTool::named(&tools, named),
                None => ShellTool::find(&tools, request, facts),
            },
            files: Files::find(&tools, names, facts),
            // A fork has the subagent marks of the agent that it came from.
            subagent_of: parent.and(profile).map(|known| known.name),
            profile,
            catalog,
        }
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&CatalogEntry<'a>> {
        self.catalog.iter().find(|entry| entry.name == name)
    }

    pub(crate) fn report(&self) -> Host {
        fn usable<T>(offered: &Option<Offered<T>>) -> Option<String> {
            let offered = offered.as_ref()?;
            offered.usable.as_ref().map(|_| offered.name.clone())
        }
        Host {
            name: self.profile.map(|profile| profile.name),
            shell: self.shell.as_ref().ok().map(|shell| shell.name().into()),
            read: usable(&self.files.read),
            write: usable(&self.files.write),
            edit: usable(&self.files.edit),
            advice: match &self.shell {
                Err(NoShell::Unusable { advice, .. }) => Some(advice.clone()),
                Err(NoShell::Missing(_)) => None,
                Ok(_) => self.files.advice(),
            },
        }
    }

    /// How the reply's calls must change for the caller to run them, if at all.
    pub(crate) fn translation(
        &self,
        request: &Request<'_>,
        knowledge: ModelKnowledge,
    ) -> Option<Box<dyn CallMap>> {
        let shell = self.shell.as_ref().ok()?;
        // With PowerShell, the model is never offered the editor.
        let lacks_editor = self.entry(EDITOR).is_none() && !shell.is_powershell();
        // Once the model sees the caller's catalog, a call to a `bash` in it is meant for that
        // tool.
        let minimal = shell.minimal_name();
        let is_other_tool =
            knowledge.shows_catalog && shell.name() != minimal && self.entry(minimal).is_some();
        if !lacks_editor && (shell.is_minimal() || is_other_tool) {
            return None;
        }
        Some(Box::new(Translation {
            shell: shell.clone(),
            maps_shell: !is_other_tool,
            editor: lacks_editor.then(|| EditorTranslator {
                shell: shell.clone(),
                files: self.files.clone(),
                is_planning: knowledge.is_planning,
                seen: self.seen_files(request).into(),
            }),
        }))
    }

    /// The paths in the history's calls. They matter only where `create` may become the write tool.
    fn seen_files(&self, request: &Request<'_>) -> Vec<String> {
        if files::usable(&self.files.write).is_none() {
            return Vec::new();
        }
        let keys = self.files.path_arguments();
        let paths = request.past_arguments().filter_map(|arguments| {
            let arguments = Object::parse(&arguments)?;
            Some(keys.iter().find_map(|key| arguments.text(key))?.into())
        });
        paths.collect()
    }

    /// How the history's calls must change to match the surface, if at all.
    pub(crate) fn past_calls(&self) -> Option<Box<dyn CallMap>> {
        let shell = self
            .shell
            .as_ref()
            .ok()
            .filter(|shell| !shell.is_minimal())?;
        Some(Box::new(PastCalls(shell.clone())))
    }
}

/// What the model knows as it writes a reply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModelKnowledge {
    pub(crate) shows_catalog: bool,
    pub(crate) is_planning: bool,
}

/// Whether this is a known agent's short side request, such as a safety check, which times out if
/// the model thinks.
pub(crate) fn is_quick_question(request: &Request<'_>, headers: &HeaderMap) -> bool {
    /// Claude Code's safety checks allow a few thousand output tokens, and its conversations 32,000
    /// or more.
    const MAX_OUTPUT: u32 = 8192;
    if request.has_tools() || !request.limits_above(MAX_OUTPUT).is_empty() {
        return false;
    }
    let instructions = request.written_instructions();
    let askers = KNOWN.iter().filter(|known| known.asks_quick_questions);
    let mut marks = askers.flat_map(|known| known.marks);
    marks.any(|mark| mark.is_on(headers, &instructions))
}

/// The id that a known agent gives its conversation.
pub(crate) fn session(headers: &HeaderMap) -> Option<&HeaderValue> {
    let mut ids = KNOWN
        .iter()
        .filter_map(|known| headers.get(known.session_header?));
    ids.find(|id| !id.is_empty())
}

/// An entry of the catalog, with the words of its name.
struct CatalogTool<'c, 'a> {
    entry: &'c CatalogEntry<'a>,
    words: Vec<String>,
}

impl<'c, 'a> CatalogTool<'c, 'a> {
    fn new(entry: &'c CatalogEntry<'a>) -> Self {
        let words = words::of_name(&entry.name);
        Self { entry, words }
    }

    fn named<'t>(tools: &'t [Self], name: &str) -> Option<&'t Self> {
        tools.iter().find(|tool| tool.name() == name)
    }

    fn name(&self) -> &str {
        &self.entry.name
    }

    fn schema(&self) -> ToolSchema<'a> {
        ToolSchema::read(self.entry.schema)
    }
}
