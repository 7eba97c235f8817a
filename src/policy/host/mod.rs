//! Fits the surface to the tools that the caller really has.

mod editor;
mod shell;
mod translation;

use shell::HostShell;
use std::collections::HashSet;

pub(super) use shell::ShellName;
use translation::{PastCalls, Translation};

use super::{
    Obstacle, Policy, PromoteOn, Reason, Surface,
    minimal::{self, EDITOR, SHELL},
};
use crate::{
    Stage, ToolDefinition,
    wire::{
        CallMap,
        request::{CatalogEntry, Request, Tools},
    },
};

pub(super) struct Host<'a> {
    policy: &'a Policy,
    catalog: Vec<CatalogEntry<'a>>,
    /// The shell that answers the Minimal tools, or why there is none. It is `None` where the
    /// surface has no Minimal tool, or the caller answers them itself.
    shell: Option<Result<HostShell, Obstacle>>,
}

impl<'a> Host<'a> {
    pub(super) fn new(policy: &'a Policy, request: &Request<'a>) -> Self {
        let catalog = request.catalog();
        let needs_shell = match &policy.surface {
            _ if policy.any_catalog => false,
            Surface::Pair | Surface::ShellOnly => true,
            Surface::Named(_) => false,
            Surface::Custom(tools) => tools.iter().any(|tool| is_minimal(tool.name())),
        };
        Self {
            shell: needs_shell.then(|| HostShell::find(&catalog, policy.shell_tool.as_ref())),
            policy,
            catalog,
        }
    }

    fn entry(&self, name: &str) -> Option<&CatalogEntry<'a>> {
        self.catalog.iter().find(|entry| entry.name == name)
    }

    fn shell(&self) -> Option<&HostShell> {
        self.shell.as_ref()?.as_ref().ok()
    }

    /// The tools of request 1, or why the caller could not answer them.
    pub(super) fn surface(&self) -> Result<Tools<'a>, Obstacle> {
        if let Some(Err(reason)) = &self.shell {
            return Err(reason.clone());
        }
        let missing =
            |name: &str| Obstacle::new(Reason::MissingTool).with_detail(format!("`{name}`"));
        let tools: &[ToolDefinition] = match &self.policy.surface {
            // With no promotion to come, an editor that can only refuse would be offered for good.
            Surface::Pair
                if self.shell.is_some()
                    && self.policy.promote_on() == PromoteOn::Never
                    && self.entry(EDITOR).is_none() =>
            {
                &minimal::SHELL_ONLY
            }
            Surface::Pair => &minimal::PAIR,
            Surface::ShellOnly => &minimal::SHELL_ONLY,
            Surface::Custom(tools) => tools,
            Surface::Named(names) => {
                let own = names
                    .iter()
                    .map(|name| Ok(self.entry(name).ok_or_else(|| missing(name))?.raw));
                return own.collect::<Result<_, _>>().map(Tools::Own);
            }
        };
        let can_answer =
            |name: &&str| self.policy.any_catalog || is_minimal(name) || self.entry(name).is_some();
        match tools
            .iter()
            .map(ToolDefinition::name)
            .find(|name| !can_answer(name))
        {
            Some(name) => Err(missing(name)),
            None => Ok(Tools::Defined(tools)),
        }
    }

    /// The caller's tools that the model does not see as the caller defined them.
    pub(super) fn replaced(&self, tools: &Tools<'_>) -> impl Iterator<Item = &str> {
        let is_kept = move |entry: &&CatalogEntry<'_>| matches!(tools, Tools::Own(own) if own.iter().any(|raw| raw.0 == entry.raw.0));
        self.catalog
            .iter()
            .filter(move |entry| !is_kept(entry))
            .map(|entry| entry.name.as_str())
    }

    /// The caller's tools whose names the model does not see at all.
    pub(super) fn not_offered(&self, tools: &Tools<'_>) -> HashSet<&str> {
        let is_offered = |name: &str| matches!(tools, Tools::Defined(all) if all.iter().any(|t| t.name() == name));
        self.replaced(tools)
            .filter(|name| !is_offered(name))
            .collect()
    }

    /// How the reply's calls must change for the caller to run them, if at all.
    pub(super) fn translation(&self, stage: Stage) -> Option<Box<dyn CallMap>> {
        let shell = self.shell()?;
        // Once the caller's catalog is back, a `bash` in it means what the caller says.
        let is_other_tool =
            stage == Stage::Execute && shell.name != SHELL && self.entry(SHELL).is_some();
        let translation = Translation {
            maps_shell: !shell.is_minimal() && !is_other_tool,
            maps_editor: self.entry(EDITOR).is_none(),
            shell: shell.clone(),
        };
        (translation.maps_shell || translation.maps_editor).then(|| Box::new(translation) as _)
    }

    /// How the history's calls must change to match the surface, if at all.
    pub(super) fn past_calls(&self) -> Option<Box<dyn CallMap>> {
        let shell = self.shell().filter(|shell| !shell.is_minimal())?;
        Some(Box::new(PastCalls(shell.clone())))
    }
}

fn is_minimal(name: &str) -> bool {
    name == SHELL || name == EDITOR
}
