//! The caller's shell tool.

use super::{
    CatalogTool,
    names::{ShellKind, ShellName},
    profile::Profile,
    schema::{Argument, ToolSchema},
    shell_language::{ShellLanguage, mentions_windows_shell},
    shell_signs::NameHint,
    template::CallTemplate,
};
use crate::{
    minimal::{COMMAND, POWERSHELL, SHELL},
    wire::{
        Renamed,
        json::{Object, Raw, quote},
        request::Request,
    },
};

#[derive(Clone, Debug)]
pub(crate) enum NoShell {
    /// No shell tool was found. If the user named one, this says what was looked for.
    Missing(Option<String>),
    /// Why the one that is there can't be used, and what the user can do.
    Unusable { cause: String, advice: String },
}

/// How a tool takes its command.
#[derive(Clone, Copy, Debug, PartialEq)]
enum CommandForm {
    Text,
    /// As one of a list of commands.
    List,
    /// As a program and its arguments.
    Words,
}

impl CommandForm {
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
pub(crate) struct ShellTool {
    template: CallTemplate,
    argument: String,
    form: CommandForm,
    kind: ShellKind,
}

impl ShellTool {
    /// The shell that the user named.
    pub(super) fn named(tools: &[CatalogTool<'_, '_>], named: &ShellName) -> Result<Self, NoShell> {
        let ShellName { name, argument, .. } = named;
        let missing = || NoShell::Missing(Some(format!("no `{name}` takes a string `{argument}`")));
        let tool = CatalogTool::named(tools, name).ok_or_else(missing)?;
        let schema = tool.schema().fixing(Some(&named.fixed));
        let argument = schema.named(argument).ok_or_else(missing)?;
        let form = CommandForm::of(argument, &tool.entry.description());
        let form = form.or(argument.takes_texts().then_some(CommandForm::List));
        let kind = named.kind.unwrap_or(ShellKind::Posix);
        Self::new(tool, &schema, argument, form.ok_or_else(missing)?, kind)
    }

    /// The first usable shell, a POSIX one before PowerShell, or why there is none.
    pub(super) fn find(
        tools: &[CatalogTool<'_, '_>],
        request: &Request<'_>,
        profile: &Profile,
    ) -> Result<Self, NoShell> {
        let mut candidates: Vec<_> = tools
            .iter()
            .filter_map(|tool| Some((NameHint::of(&tool.words)?, tool)))
            .collect();
        candidates.sort_by_key(|(name, tool)| (*name, tool.name() != SHELL));
        // Where PowerShell has a tool of its own, what the host says of "the shell" is about that one.
        let has_own_tool = candidates
            .iter()
            .any(|(name, _)| *name == NameHint::PowerShell);
        let stated = || (!has_own_tool).then(|| ShellLanguage::stated(request, profile))?;

        let (mut powershell, mut first_obstacle) = (None, None);
        for (name, tool) in candidates {
            match Self::try_tool(tool, name, profile, stated) {
                Ok(shell) if shell.is_powershell() => powershell = powershell.or(Some(shell)),
                Ok(shell) => return Ok(shell),
                Err(NoShell::Missing(_)) => {}
                Err(obstacle) => first_obstacle = first_obstacle.or(Some(obstacle)),
            }
        }
        powershell.ok_or(first_obstacle.unwrap_or(NoShell::Missing(None)))
    }

    fn try_tool(
        tool: &CatalogTool<'_, '_>,
        name: NameHint,
        profile: &Profile,
        stated: impl Fn() -> Option<ShellLanguage>,
    ) -> Result<Self, NoShell> {
        let (schema, description) = (tool.schema(), tool.entry.description());
        let argument = schema
            .like("command cmd commands cmds commandline shellcommand")
            .or_else(|| schema.like("script").filter(|_| name.says_shell()))
            .ok_or(NoShell::Missing(None))?;
        let form = CommandForm::of(argument, &description).ok_or(NoShell::Missing(None))?;
        let texts = [description, argument.description()];
        let dialect = if profile.posix_shell == Some(tool.name()) {
            Some(ShellLanguage::Posix)
        } else {
            dialect_of(name, &texts, stated)
        };
        let kind = match dialect {
            Some(ShellLanguage::Posix) => ShellKind::Posix,
            Some(ShellLanguage::PowerShell) => ShellKind::PowerShell,
            Some(ShellLanguage::Cmd) => return Err(cmd(tool, profile)),
            None => return Err(unclear(tool, argument, profile)),
        };
        if !name.runs_shell_commands(&texts) {
            return Err(NoShell::Missing(None));
        }
        Self::new(tool, &schema, argument, form, kind)
    }

    fn new(
        tool: &CatalogTool<'_, '_>,
        schema: &ToolSchema<'_>,
        argument: &Argument<'_>,
        form: CommandForm,
        kind: ShellKind,
    ) -> Result<Self, NoShell> {
        let mut setting = vec![("argument", argument.name.as_str())];
        if kind == ShellKind::PowerShell {
            setting.push(("kind", kind.as_str()));
        }
        let template = CallTemplate::new(tool.name(), schema, &[&argument.name]);
        Ok(Self {
            template: template.map_err(|unfilled| NoShell::Unusable {
                cause: unfilled.cause(),
                advice: unfilled.advice("shell_tool", &setting),
            })?,
            argument: argument.name.clone(),
            form,
            kind,
        })
    }

    pub(crate) fn is_powershell(&self) -> bool {
        self.kind == ShellKind::PowerShell
    }

    /// The name of Minimal's tool for its language.
    pub(super) fn minimal_name(&self) -> &'static str {
        if self.is_powershell() {
            POWERSHELL
        } else {
            SHELL
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.template.name
    }

    /// Whether it takes a call to Minimal's shell as it is.
    pub(super) fn is_minimal(&self) -> bool {
        let call = Object::parse(r#"{"command":""}"#).unwrap_or_default();
        self.can_run(self.minimal_name(), &call)
    }

    pub(super) fn can_run(&self, name: &str, arguments: &Object<'_>) -> bool {
        let has_command = arguments
            .get(&self.argument)
            .is_some_and(|command| match self.form {
                CommandForm::Text => command.escaped().is_some(),
                CommandForm::List | CommandForm::Words => command.is_list(),
            });
        name == self.name() && has_command && !self.template.needs_filling(arguments)
    }

    /// The command in a call's arguments, as a JSON string. The call may be to Minimal's shell or
    /// to this one.
    pub(super) fn command_in(&self, arguments: &Object<'_>) -> Option<String> {
        let command = arguments.get(COMMAND).or(arguments.get(&self.argument))?;
        if command.escaped().is_some() {
            return Some(command.0.to_owned());
        }
        let items = command.items();
        let commands = match (self.form, &items[..]) {
            (CommandForm::List, [_, ..]) => &items[..],
            (CommandForm::Words, [_, flag, _]) if flag.is_text("-c") || flag.is_text("-lc") => {
                &items[2..]
            }
            (CommandForm::Words, [.., flag, _]) if flag.is_text("-Command") => {
                &items[items.len() - 1..]
            }
            _ => return None,
        };
        let lines: Option<Vec<_>> = commands.iter().copied().map(Raw::escaped).collect();
        Some(format!("\"{}\"", lines?.join("\\n")))
    }

    /// A call that runs `command`, a JSON string, with those of `own` that the tool declares.
    pub(super) fn call(&self, command: String, summary: &str, own: &Object<'_>) -> Renamed {
        let value = match self.form {
            CommandForm::Text => command,
            CommandForm::List => format!("[{command}]"),
            CommandForm::Words if self.is_powershell() => {
                format!(r#"["powershell.exe","-Command",{command}]"#)
            }
            CommandForm::Words => format!(r#"["bash","-c",{command}]"#),
        };
        self.template
            .call_keeping(&[(&self.argument, value)], summary, own)
    }
}

/// The shell's language, or `None` if it is unclear. `texts` are the descriptions of the tool and
/// its argument.
fn dialect_of(
    name: NameHint,
    texts: &[String; 2],
    stated: impl Fn() -> Option<ShellLanguage>,
) -> Option<ShellLanguage> {
    if name == NameHint::PowerShell {
        return Some(ShellLanguage::PowerShell);
    }
    let has_doubt = texts.iter().any(|text| mentions_windows_shell(text));
    match texts.iter().find_map(|text| ShellLanguage::described(text)) {
        Some(ShellLanguage::Posix) | None if has_doubt => stated(),
        None => stated().or(Some(ShellLanguage::Posix)),
        described => described,
    }
}

fn cmd(tool: &CatalogTool<'_, '_>, profile: &Profile) -> NoShell {
    NoShell::Unusable {
        cause: format!("`{}` is cmd.exe", tool.name()),
        advice: format!("Minimal has no cmd.exe, so {}", profile.cmd_advice),
    }
}

fn unclear(tool: &CatalogTool<'_, '_>, argument: &Argument<'_>, profile: &Profile) -> NoShell {
    let (name, argument) = (quote(tool.name()), quote(&argument.name));
    NoShell::Unusable {
        cause: format!("`{}` may be PowerShell or cmd.exe", tool.name()),
        advice: format!(
            "its shell's language is unclear. If that is cmd.exe, {}. Otherwise add this to your settings, \
             with the kind `powershell` or `posix`: \
             shell_tool = {{ name = {name}, argument = {argument}, kind = \"powershell\" }}",
            profile.cmd_advice
        ),
    }
}
