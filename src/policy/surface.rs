//! Fits the surface to the tools that the caller really has.

use std::collections::HashSet;

use super::{PassCause, Policy, PromoteOn, Reason, Surface};
use crate::{
    ToolDefinition,
    host::{Caller, NoShell},
    minimal::{self, EDITOR, SHELL},
    wire::request::{CatalogEntry, Tools},
};

impl Policy {
    /// Whether the surface has a Minimal tool that the caller's own tools must answer.
    pub(super) fn translates(&self) -> bool {
        let has_minimal = match &self.surface {
            Surface::Pair | Surface::ShellOnly => true,
            Surface::Named(_) => false,
            Surface::Custom(tools) => tools.iter().any(|tool| is_minimal(tool.name())),
        };
        has_minimal && !self.any_catalog
    }

    /// The tools of request 1, or why the caller could not answer them.
    pub(super) fn surface_for<'a>(
        &'a self,
        caller: &Caller<'_, 'a>,
    ) -> Result<Tools<'a>, PassCause> {
        if let Err(no_shell) = &caller.shell
            && self.translates()
        {
            return Err(match no_shell.clone() {
                NoShell::Missing(None) => PassCause::new(Reason::NoShell),
                NoShell::Missing(Some(why)) => PassCause::new(Reason::NoShell).with_detail(why),
                NoShell::Unusable { cause, .. } => {
                    PassCause::new(Reason::UnusableShell).with_detail(cause)
                }
            });
        }
        let missing =
            |name: &str| PassCause::new(Reason::MissingTool).with_detail(format!("`{name}`"));
        // With no promotion to come, the history would show the editor's calls as tools that the
        // model is never offered.
        let drops_editor = self.translates()
            && self.promote_on() == PromoteOn::Never
            && caller.entry(EDITOR).is_none();
        let has_powershell = self.translates()
            && caller
                .shell
                .as_ref()
                .is_ok_and(|shell| shell.is_powershell());
        let tools: &[ToolDefinition] = match &self.surface {
            Surface::Pair | Surface::ShellOnly if has_powershell => &minimal::POWERSHELL_ONLY,
            Surface::Custom(_) if has_powershell => {
                let cause = "the surface needs a POSIX shell, and this one is PowerShell";
                return Err(PassCause::new(Reason::UnusableShell).with_detail(cause.into()));
            }
            Surface::Pair if !drops_editor => &minimal::PAIR,
            Surface::Pair | Surface::ShellOnly => &minimal::SHELL_ONLY,
            Surface::Custom(tools) => tools,
            Surface::Named(names) => {
                let own = names
                    .iter()
                    .map(|name| Ok(caller.entry(name).ok_or_else(|| missing(name))?.raw));
                return own.collect::<Result<_, _>>().map(Tools::Own);
            }
        };
        let can_answer = |name: &str| {
            self.any_catalog || has_powershell || is_minimal(name) || caller.entry(name).is_some()
        };
        match tools.iter().find(|tool| !can_answer(tool.name())) {
            Some(tool) => Err(missing(tool.name())),
            None => Ok(Tools::Defined(tools)),
        }
    }
}

/// The caller's tools that the model does not see as the caller defined them.
pub(super) fn replaced<'c>(caller: &'c Caller<'_, '_>, tools: &Tools<'_>) -> Vec<&'c str> {
    let is_kept = |entry: &CatalogEntry<'_>| match tools {
        Tools::Own(own) => own.iter().any(|raw| raw.0 == entry.raw.0),
        Tools::Defined(_) => false,
    };
    let entries = caller.catalog.iter().filter(|entry| !is_kept(entry));
    entries.map(|entry| entry.name.as_str()).collect()
}

/// The caller's tools whose names the model does not see at all.
pub(super) fn not_offered<'c>(caller: &'c Caller<'_, '_>, tools: &Tools<'_>) -> HashSet<&'c str> {
    let mut names = HashSet::from_iter(replaced(caller, tools));
    if let Tools::Defined(offered) = tools {
        names.retain(|name| offered.iter().all(|tool| tool.name() != *name));
    }
    names
}

fn is_minimal(name: &str) -> bool {
    name == SHELL || name == EDITOR
}
