//! The program that the user named.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{
    agents::{LAUNCHERS, Launcher, TOKEN_VARIABLE, other},
    assignment::Assignment,
    home::Home,
    link::Link,
    saved_model::SavedModel,
    shim,
};

/// It tells `status` where the proxy is.
pub(crate) const URL_VARIABLE: &str = "MIMIC_PROXY_URL";

#[derive(clap::Args)]
pub(crate) struct AgentFlags {
    /// Set a variable for the agent. In its value, {url}, {token} and {model} become the proxy's
    #[arg(long = "env", value_name = "NAME=VALUE")]
    pub(crate) variables: Vec<Assignment>,
}

/// A program that exists, and the user's arguments and variables for it.
#[derive(Clone)]
pub(crate) struct Agent {
    program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) home: Home,
    variables: Vec<Assignment>,
}

impl Agent {
    pub(crate) fn find(command: &[OsString], flags: &AgentFlags) -> Result<Self> {
        let (name, arguments) = command.split_first().context("no agent was named")?;
        let program = which::which(name).ok().with_context(|| {
            format!(
                "can't find the program `{}`: install it, or give the path of an executable",
                name.display()
            )
        })?;
        Ok(Self {
            // It may be started in another folder.
            program: std::path::absolute(program)?,
            arguments: arguments.into(),
            home: Home::Users,
            variables: flags.variables.clone(),
        })
    }

    fn launcher(&self) -> Option<&'static Launcher> {
        let name = self.program.file_stem()?;
        LAUNCHERS
            .iter()
            .find(|known| name.eq_ignore_ascii_case(known.program))
    }

    /// What an unknown program is given, for the user to read before it starts.
    pub(crate) fn warning(&self) -> Option<String> {
        if self.launcher().is_some() || !self.variables.is_empty() {
            return None;
        }
        Some(format!(
            "dsh-mimic: {}",
            other::notice(self.program.file_name()?)
        ))
    }

    /// Its default model as the user saved it, to be restored after the run.
    pub(crate) fn saved_models(&self) -> Result<Vec<SavedModel>> {
        let places = self
            .launcher()
            .into_iter()
            .flat_map(|known| (known.model_keys)(&self.home, &self.arguments));
        places.map(SavedModel::read).collect()
    }

    pub(super) fn keep_changes(&self, link: &Link<'_>) -> Result<()> {
        self.launcher()
            .map_or(Ok(()), |known| (known.keep_changes)(link))
    }

    pub(super) fn command(&self, link: &Link<'_>) -> Result<Command> {
        let mut command = Command::new(&self.program);
        if shim::is_in_the_way(&self.program, &self.arguments) {
            let (program, first_arguments) = shim::target(&self.program)?;
            command = Command::new(program);
            command.args(first_arguments);
        }
        command.envs(link.key_copies());
        self.home.give_to(&mut command);
        command.env(TOKEN_VARIABLE, link.token);
        command.env(URL_VARIABLE, link.public_url());
        if let Some(variable) = &link.model.key_variable {
            command.env(variable, link.token);
        }
        command.envs(link.no_proxy());
        match self.launcher() {
            Some(known) => (known.point)(link, &self.arguments, &mut command)?,
            None if self.variables.is_empty() => other::point(link, &self.arguments, &mut command),
            None => {
                command.args(&self.arguments);
            }
        }
        command.envs(self.variables.iter().map(|it| it.filled_in(link)));
        Ok(command)
    }
}
