//! The caller's shell tool.

use serde::{Deserialize, Serialize};

use crate::{
    policy::{Obstacle, Reason, minimal::SHELL},
    wire::{
        Renamed,
        json::{self, Object, quote},
        request::CatalogEntry,
    },
};

const NAMES: [&str; 5] = [SHELL, "Bash", "shell", "shell_command", "exec_command"];
pub(super) const COMMAND: &str = "command";
const DESCRIPTION: &str = "description";

/// The user's word on which tool is the shell.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `name` and `argument`")]
pub(crate) struct ShellName {
    pub(crate) name: String,
    pub(crate) argument: String,
}

#[derive(Clone, Debug)]
pub(super) struct HostShell {
    pub(super) name: String,
    pub(super) argument: String,
    needs_description: bool,
    properties: Vec<String>,
}

impl HostShell {
    /// The first usable shell, or why there is none.
    pub(super) fn find(
        catalog: &[CatalogEntry<'_>],
        named: Option<&ShellName>,
    ) -> Result<Self, Obstacle> {
        let entry = |name: &str| catalog.iter().find(|entry| entry.name == name);
        if let Some(ShellName { name, argument }) = named {
            let entry = entry(name).filter(|entry| entry.takes_string(argument));
            let missing = || {
                Obstacle::new(Reason::NoShell)
                    .with_detail(format!("no `{name}` takes a string `{argument}`"))
            };
            return Self::new(entry.ok_or_else(missing)?, argument);
        }
        let candidates = NAMES.into_iter().filter_map(entry).filter_map(|entry| {
            let argument = [COMMAND, "cmd"]
                .into_iter()
                .find(|name| entry.takes_string(name))?;
            let is_powershell = [entry.description(), entry.description_of(argument)]
                .iter()
                .any(|text| mentions_powershell(text));
            Some(if is_powershell {
                Err(powershell(entry))
            } else {
                Self::new(entry, argument)
            })
        });
        candidates
            .reduce(|first, next| first.or_else(|reason| next.or(Err(reason))))
            .unwrap_or_else(|| {
                let by_name = catalog
                    .iter()
                    .find(|entry| mentions_powershell(&entry.name));
                Err(by_name.map_or_else(|| Obstacle::new(Reason::NoShell), powershell))
            })
    }

    fn new(entry: &CatalogEntry<'_>, argument: &str) -> Result<Self, Obstacle> {
        let required = entry.required();
        if let Some(other) = required
            .iter()
            .find(|name| *name != argument && *name != DESCRIPTION)
        {
            let detail = format!("`{}` requires `{other}`", entry.name);
            return Err(Obstacle::new(Reason::UnusableShell).with_detail(detail));
        }
        Ok(Self {
            name: entry.name.clone(),
            argument: argument.to_owned(),
            needs_description: argument != DESCRIPTION
                && required.iter().any(|name| name == DESCRIPTION),
            properties: entry.properties(),
        })
    }

    /// Whether it takes a Minimal `bash` call as it is.
    pub(super) fn is_minimal(&self) -> bool {
        self.name == SHELL && self.argument == COMMAND && !self.needs_description
    }

    pub(super) fn can_run(&self, name: &str, arguments: &Object<'_>) -> bool {
        let has_text = |key| arguments.text(key).is_some();
        name == self.name
            && has_text(&self.argument)
            && (!self.needs_description || has_text(DESCRIPTION))
    }

    /// A call that runs `command`, a JSON string, with those of `others` that the tool declares.
    pub(super) fn call(&self, command: &str, summary: &str, others: &Object<'_>) -> Renamed {
        let mut members = vec![(quote(&self.argument), command.to_owned())];
        let needs_summary = self.needs_description && others.text(DESCRIPTION).is_none();
        if needs_summary {
            members.push((quote(DESCRIPTION), quote(summary)));
        }
        let is_set = |name: &str| name == self.argument || (needs_summary && name == DESCRIPTION);
        let declared = self.properties.iter().filter(|name| !is_set(name));
        members.extend(
            declared.filter_map(|name| Some((quote(name), others.get(name)?.0.to_owned()))),
        );
        Renamed {
            name: self.name.clone(),
            arguments: json::object(members),
        }
    }
}

fn mentions_powershell(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["powershell", "pwsh", "cmd.exe"]
        .iter()
        .any(|name| text.contains(name))
}

fn powershell(entry: &CatalogEntry<'_>) -> Obstacle {
    Obstacle::new(Reason::UnusableShell)
        .with_detail(format!("`{}` may be PowerShell or cmd.exe", entry.name))
}
