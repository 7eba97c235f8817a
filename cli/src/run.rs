//! `dsh-mimic run`.

use std::ffi::OsString;

use anyhow::Result;

use crate::{
    exit::Exit,
    launch::{Agent, AgentFlags, LAUNCHERS, ModelFlags, Session, foreground},
    note,
    settings::{Overrides, Settings},
    signals::Signals,
};

#[derive(clap::Args)]
#[command(
    mut_arg("listen", |arg| arg.help("The address to listen on [default: a free loopback port]")),
)]
pub(crate) struct Flags {
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    agent: AgentFlags,
    /// Refuse `dsh-mimic set`, as eval does
    #[arg(long)]
    locked: bool,
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT", help = agent_help())]
    command: Vec<OsString>,
}

fn agent_help() -> String {
    let names: Vec<_> = LAUNCHERS.iter().map(|known| known.program).collect();
    format!(
        "{} or any other program, and its arguments",
        names.join(", ")
    )
}

impl Flags {
    pub(crate) fn overrides(&self) -> Overrides {
        self.overrides.clone()
    }
}

pub(crate) async fn run(mut settings: Settings, flags: Flags) -> Result<Exit> {
    let agent = Agent::find(&flags.command, &flags.agent)?;
    let model = flags.model.choose(&mut settings, None)?;
    if let Some(warning) = agent.warning() {
        note(warning);
    }
    // From here on, no signal may end this process before its files are removed.
    let signals = Signals::catch(foreground::SIGNALS)?;
    // A `listen` from a file or a variable is `serve`'s, which may be running there.
    let listen = flags.overrides.listen.as_deref();
    let session = Session::start(&settings, model, listen, None, flags.locked).await?;
    let command = session.command(&agent)?;
    let saved_models = agent.saved_models()?;
    let code = foreground::run(command, signals).await?;
    for saved in saved_models {
        saved.restore();
    }
    if let Err(error) = session.keep_changes(&agent) {
        note(format!("dsh-mimic: {error:#}"));
    }
    note(session.finish().await);
    Ok(code)
}
