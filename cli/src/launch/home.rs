//! Where an agent keeps its settings and its memories.

use std::{env, path::PathBuf};

use tokio::process::Command;

/// Each moves some of that out of the home folder.
const ELSEWHERE: [&str; 14] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "CRUSH_GLOBAL_CONFIG",
    "HERMES_HOME",
    "KILO_CONFIG_DIR",
    "OPENCODE_CONFIG_DIR",
    "OPENHANDS_PERSISTENCE_DIR",
    "PI_CODING_AGENT_DIR",
    "QWEN_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

#[derive(Clone)]
pub(crate) enum Home {
    Users,
    /// A folder in its place, which holds everything.
    Given(PathBuf),
}

impl Home {
    /// An agent's folder, which is `name` unless `variable` moves it.
    pub(super) fn folder(&self, variable: &str, name: &str) -> Option<PathBuf> {
        match self {
            Self::Given(home) => Some(home.join(name)),
            Self::Users => self
                .moved_by(variable)
                .or(env::home_dir().map(|home| home.join(name))),
        }
    }

    /// The folder that `variable` names, if the agent gets that variable.
    pub(super) fn moved_by(&self, variable: &str) -> Option<PathBuf> {
        match self {
            Self::Given(_) => None,
            Self::Users => env::var_os(variable)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from),
        }
    }

    pub(crate) fn give_to(&self, command: &mut Command) {
        if let Self::Given(home) = self {
            command.env("HOME", home);
            for variable in ELSEWHERE {
                command.env_remove(variable);
            }
        }
    }
}
