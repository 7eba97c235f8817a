//! What every known agent's file gives.

use std::{env, ffi::OsString};

use anyhow::Result;
use tokio::process::Command;

pub(super) use crate::launch::{home::Home, link::Link, saved_model::ModelKeys};

/// Our name in an agent's list of providers.
pub(super) const OWN_PROVIDER: &str = "dsh-mimic";
/// It holds the token. It doesn't start with `DSH_MIMIC_`, which is for settings.
pub(in crate::launch) const TOKEN_VARIABLE: &str = "MIMIC_PROXY_TOKEN";

/// For an agent that must be told a window, where the model's is not known.
pub(super) const USUAL_WINDOW: u32 = 128_000;
/// For an agent that must be told an output limit, where the model's is not known.
pub(super) const USUAL_OUTPUT: u32 = 64_000;
/// The efforts that DeepSeek tells apart.
pub(super) const EFFORTS: [&str; 3] = ["low", "high", "max"];

/// Gives a command its variables and all of its arguments, the user's among them. It fails where
/// a setting that outranks ours would send requests elsewhere.
type Point = fn(&Link<'_>, &[OsString], &mut Command) -> Result<()>;

/// How a known agent is started.
pub(crate) struct Launcher {
    pub(crate) program: &'static str,
    /// Its class in Python's `dsh_mimic.harbor`, if Harbor can install it.
    pub(crate) harbor_class: Option<&'static str>,
    pub(in crate::launch) point: Point,
    /// Where its `/model` saves the user's default.
    pub(in crate::launch) model_keys: fn(&Home, &[OsString]) -> Vec<ModelKeys>,
    /// Moves what it saved in the temporary folder to the user's own.
    pub(in crate::launch) keep_changes: fn(&Link<'_>) -> Result<()>,
}

impl Launcher {
    pub(super) const fn new(program: &'static str, point: Point) -> Self {
        Self {
            program,
            harbor_class: None,
            point,
            model_keys: |_, _| Vec::new(),
            keep_changes: |_| Ok(()),
        }
    }
}

/// Sets `variable` to a limit that is known, unless the user has set it.
pub(super) fn set_limit(command: &mut Command, variable: &str, tokens: Option<u32>) {
    if let Some(tokens) = tokens
        && env::var_os(variable).is_none()
    {
        command.env(variable, tokens.to_string());
    }
}

/// The limit that the user has set in `variable`.
pub(super) fn users_limit(variable: &str) -> Option<u32> {
    env::var(variable).ok()?.trim().parse().ok()
}
