//! The caller's shell tool.

use super::{
    Tool,
    callee::Callee,
    names::ShellName,
    schema::{Argument, Schema},
    shell_signs,
};
use crate::{
    minimal::{COMMAND, SHELL},
    wire::{
        Renamed,
        json::{Object, Raw},
    },
};

#[derive(Clone, Debug)]
pub(crate) enum NoShell {
    /// With what the user named, if anything.
    Missing(Option<String>),
    /// Why the one that is there can't be used, and what the user can do.
    Unusable { cause: String, advice: String },
}

/// How a tool takes its command.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Text,
    /// As one of a list of commands.
    List,
    /// As a program and its arguments.
    Words,
}

impl Form {
    fn of(argument: &Argument<'_>, description: &str) -> Option<Self> {
        if argument.takes_text() {
            return Some(Self::Text);
        }
        if !argument.takes_texts() {
            return None;
        }
        if argument.name.ends_with('s') {
            return Some(Self::List);
        }
        let described = format!("{description} {}", argument.description());
        super::words::says(&described, &["execvp", "argv", "-lc"]).then_some(Self::Words)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shell {
    callee: Callee,
    argument: String,
    form: Form,
}

impl Shell {
    /// The shell that the user named.
    pub(super) fn named(tools: &[Tool<'_, '_>], named: &ShellName) -> Result<Self, NoShell> {
        let ShellName { name, argument, .. } = named;
        let missing = || NoShell::Missing(Some(format!("no `{name}` takes a string `{argument}`")));
        let tool = Tool::named(tools, name).ok_or_else(missing)?;
        let schema = tool.schema().fixing(Some(&named.fixed));
        let argument = schema.named(argument).ok_or_else(missing)?;
        let form = Form::of(argument, &tool.entry.description());
        let form = form.or(argument.takes_texts().then_some(Form::List));
        Self::new(tool, &schema, argument, form.ok_or_else(missing)?)
    }

    /// The first usable shell, or why there is none. `posix` names one that is known to be POSIX.
    pub(super) fn find(tools: &[Tool<'_, '_>], posix: Option<&str>) -> Result<Self, NoShell> {
        let mut candidates: Vec<_> = tools
            .iter()
            .filter_map(|tool| Some((shell_signs::Name::of(&tool.words)?, tool)))
            .collect();
        candidates.sort_by_key(|(name, tool)| (*name, tool.name() != SHELL));

        let mut first_obstacle = None;
        for (name, tool) in candidates {
            match Self::try_tool(tool, name, posix == Some(tool.name())) {
                Ok(shell) => return Ok(shell),
                Err(NoShell::Missing(_)) => {}
                Err(obstacle) => first_obstacle = first_obstacle.or(Some(obstacle)),
            }
        }
        let by_name = tools
            .iter()
            .find(|it| shell_signs::says_powershell(it.name()));
        let obstacle = first_obstacle.or(by_name.map(powershell));
        Err(obstacle.unwrap_or(NoShell::Missing(None)))
    }

    fn try_tool(
        tool: &Tool<'_, '_>,
        name: shell_signs::Name,
        is_posix: bool,
    ) -> Result<Self, NoShell> {
        let (schema, description) = (tool.schema(), tool.entry.description());
        let argument = schema
            .like("command cmd commands cmds commandline shellcommand")
            .or_else(|| schema.like("script").filter(|_| name.says_shell()))
            .ok_or(NoShell::Missing(None))?;
        let form = Form::of(argument, &description).ok_or(NoShell::Missing(None))?;
        let texts = [description, argument.description()];
        if !is_posix && texts.iter().any(|text| shell_signs::says_powershell(text)) {
            return Err(powershell(tool));
        }
        if !name.runs_shell_commands(&texts) {
            return Err(NoShell::Missing(None));
        }
        Self::new(tool, &schema, argument, form)
    }

    fn new(
        tool: &Tool<'_, '_>,
        schema: &Schema<'_>,
        argument: &Argument<'_>,
        form: Form,
    ) -> Result<Self, NoShell> {
        let callee = Callee::new(tool.name(), schema, &[&argument.name]);
        Ok(Self {
            callee: callee.map_err(|unfilled| NoShell::Unusable {
                cause: unfilled.cause(),
                advice: unfilled.advice("shell_tool", &[("argument", &argument.name)]),
            })?,
            argument: argument.name.clone(),
            form,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.callee.name
    }

    /// Whether it takes a Minimal `bash` call as it is.
    pub(super) fn is_minimal(&self) -> bool {
        let call = Object::parse(r#"{"command":""}"#).unwrap_or_default();
        self.can_run(SHELL, &call)
    }

    pub(super) fn can_run(&self, name: &str, arguments: &Object<'_>) -> bool {
        let has_command = arguments
            .get(&self.argument)
            .is_some_and(|command| match self.form {
                Form::Text => command.escaped().is_some(),
                Form::List | Form::Words => command.is_list(),
            });
        name == self.name() && has_command && !self.callee.needs_filling(arguments)
    }

    /// The JSON string that a call to Minimal's shell, or to this one, means to run.
    pub(super) fn command_in(&self, arguments: &Object<'_>) -> Option<String> {
        let command = arguments.get(COMMAND).or(arguments.get(&self.argument))?;
        if command.escaped().is_some() {
            return Some(command.0.to_owned());
        }
        let items = command.items();
        let commands = match (self.form, &items[..]) {
            (Form::List, [_, ..]) => &items[..],
            (Form::Words, [_, flag, _]) if flag.is_text("-c") || flag.is_text("-lc") => &items[2..],
            _ => return None,
        };
        let lines: Option<Vec<_>> = commands.iter().copied().map(Raw::escaped).collect();
        Some(format!("\"{}\"", lines?.join("\\n")))
    }

    /// A call that runs `command`, a JSON string, with those of `own` that the tool declares.
    pub(super) fn call(&self, command: String, summary: &str, own: &Object<'_>) -> Renamed {
        let value = match self.form {
            Form::Text => command,
            Form::List => format!("[{command}]"),
            Form::Words => format!(r#"["bash","-c",{command}]"#),
        };
        self.callee
            .call_keeping(&[(&self.argument, value)], summary, own)
    }
}

fn powershell(tool: &Tool<'_, '_>) -> NoShell {
    NoShell::Unusable {
        cause: format!("`{}` may be PowerShell or cmd.exe", tool.name()),
        advice: "give the agent a POSIX shell, such as Git Bash".into(),
    }
}
