//! Calls to the Minimal tools as calls to the caller's shell, and back.

use super::{
    editor::{self, Script},
    shell::{COMMAND, HostShell},
};
use crate::{
    policy::minimal::{EDITOR, SHELL},
    wire::{
        CallMap, Renamed,
        json::{self, Object, quote},
    },
};

#[derive(Debug)]
pub(super) struct Translation {
    pub(super) shell: HostShell,
    pub(super) maps_shell: bool,
    pub(super) maps_editor: bool,
}

impl CallMap for Translation {
    fn applies_to(&self, name: &str) -> bool {
        (name == SHELL && self.maps_shell) || (name == EDITOR && self.maps_editor)
    }

    fn map(&self, name: &str, arguments: &str) -> Option<Renamed> {
        let script = match serde_json::from_str::<Object<'_>>(arguments) {
            // JSON that stops midway was cut, whatever the finish reason says.
            Err(error) if error.is_eof() && !arguments.trim().is_empty() => return None,
            Err(_) => Script::refusal("Nothing was run: the arguments were not a JSON object."),
            Ok(arguments) if name == EDITOR => editor::as_script(&arguments),
            Ok(arguments) if self.shell.can_run(name, &arguments) => return None,
            Ok(arguments) => match self.shell_call(&arguments) {
                Some(call) => return Some(call),
                None => {
                    Script::refusal("Nothing was run: give the command as the string `command`.")
                }
            },
        };
        Some(
            self.shell
                .call(&quote(&script.command), script.summary, &Object::default()),
        )
    }
}

impl Translation {
    fn shell_call(&self, arguments: &Object<'_>) -> Option<Renamed> {
        let command = arguments
            .get(COMMAND)
            .or_else(|| arguments.get(&self.shell.argument))?;
        // A host may show only this when it asks for approval, so it claims nothing about the command.
        let summary = "Run a shell command";
        command
            .escaped()
            .map(|_| self.shell.call(command.0, summary, arguments))
    }
}

/// Shows the model its earlier calls to the caller's shell under the name that it knows.
#[derive(Debug)]
pub(super) struct PastCalls(pub(super) HostShell);

impl CallMap for PastCalls {
    fn applies_to(&self, name: &str) -> bool {
        name == self.0.name
    }

    fn map(&self, name: &str, arguments: &str) -> Option<Renamed> {
        let arguments = Object::parse(self.applies_to(name).then_some(arguments)?)?;
        Some(Renamed {
            name: SHELL.to_owned(),
            arguments: json::object([(quote(COMMAND), arguments.get(&self.0.argument)?.0)]),
        })
    }
}
