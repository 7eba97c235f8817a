//! Calls to the Minimal tools as calls to the caller's, and back.

use super::{editor::EditorTranslator, script::StandInScript, shell::ShellTool};
use crate::{
    minimal::{COMMAND, EDITOR, arguments::unwrapped},
    wire::{
        CallMap, Renamed,
        json::{self, Object, quote},
    },
};

#[derive(Debug)]
pub(super) struct Translation {
    pub(super) shell: ShellTool,
    pub(super) maps_shell: bool,
    /// `None` where the caller has the editor itself.
    pub(super) editor: Option<EditorTranslator>,
}

impl CallMap for Translation {
    fn applies_to(&self, name: &str) -> bool {
        (name == self.shell.minimal_name() && self.maps_shell)
            || (name == EDITOR && self.editor.is_some())
    }

    fn map(&self, name: &str, arguments: &str) -> Option<Renamed> {
        let written = match serde_json::from_str::<Object<'_>>(arguments) {
            // JSON that stops midway was cut, whatever the finish reason says.
            Err(error) if error.is_eof() && !arguments.trim().is_empty() => return None,
            written => written.ok(),
        };
        if name == EDITOR {
            return Some(self.editor.as_ref()?.translate(&unwrapped(arguments)));
        }
        if written.is_some_and(|written| self.shell.can_run(name, &written)) {
            return None;
        }
        let meant = unwrapped(arguments);
        let meant = Object::parse(&meant).unwrap_or_default();
        if let Some(command) = self.shell.command_in(&meant) {
            // A host may show only this summary when it asks for approval, so keep it neutral.
            return Some(self.shell.call(command, "Run a shell command", &meant));
        }
        // The caller's own `bash` reports a bad call as well as a script could.
        if self.shell.is_minimal() {
            return None;
        }
        let message = "Nothing was run: give a JSON object with the string `command`.";
        let script = if self.shell.is_powershell() {
            StandInScript::powershell_refusal(message)
        } else {
            StandInScript::refusal(message)
        };
        let command = quote(&script.command);
        Some(self.shell.call(command, script.summary, &Object::default()))
    }
}

/// Shows the model its earlier calls to the caller's shell under the name that it knows.
#[derive(Debug)]
pub(super) struct PastCalls(pub(super) ShellTool);

impl CallMap for PastCalls {
    fn applies_to(&self, name: &str) -> bool {
        name == self.0.name()
    }

    fn map(&self, name: &str, arguments: &str) -> Option<Renamed> {
        if !self.applies_to(name) {
            return None;
        }
        let command = self.0.command_in(&Object::parse(arguments)?)?;
        Some(Renamed {
            name: self.0.minimal_name().to_owned(),
            arguments: json::object([(quote(COMMAND), command)]),
        })
    }
}
