//! The home folder and the variables that a trial's programs get: the agent, the test and the solution.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use dsh_mimic::Provider;
use tokio::process::Command;

use super::{
    Flags,
    scratch::{ScratchCopy, off_thread},
    tree::check_self_contained,
};
use crate::launch::Home;

/// Version managers find their toolchains by these variables, or else in these folders of the home.
const TOOLCHAINS: [(&str, &str); 8] = [
    ("ASDF_DATA_DIR", ".asdf"),
    ("ELAN_HOME", ".elan"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("RUSTUP_HOME", ".rustup"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("VOLTA_HOME", ".volta"),
];

/// Each would send what a trial installs or sets to a place that outlives it.
const SHARED_PLACES: [&str; 15] = [
    "BUN_INSTALL",
    "CARGO_HOME",
    "CARGO_INSTALL_ROOT",
    "CARGO_TARGET_DIR",
    "GIT_CONFIG_GLOBAL",
    "GOBIN",
    "GOPATH",
    "PIPX_BIN_DIR",
    "PIPX_HOME",
    "PNPM_HOME",
    "PYTHONUSERBASE",
    "UV_TOOL_BIN_DIR",
    "UV_TOOL_DIR",
    "XDG_BIN_HOME",
    "npm_config_prefix",
];

/// Where installers put programs in a home.
const PROGRAMS: [&str; 5] = [".local/bin", "bin", ".cargo/bin", "go/bin", ".bun/bin"];

/// Where `pip install --user` puts packages on Linux and on macOS, before and after Python's version.
const PYTHON_PACKAGES: [[&str; 2]; 2] = [
    [".local/lib", "site-packages"],
    ["Library/Python", "lib/python/site-packages"],
];

/// A shorter key is a stand-in, which other values would hold by chance.
const SHORTEST_KEY: usize = 8;

/// What every trial starts from.
pub(super) struct Surroundings {
    seed: PathBuf,
    /// The seed, if the user gave none.
    _empty: tempfile::TempDir,
    holding_keys: Vec<OsString>,
}

/// One trial's.
pub(super) struct TrialHome<'a> {
    copy: ScratchCopy,
    holding_keys: &'a [OsString],
}

impl Surroundings {
    pub(super) fn find(flags: &Flags) -> Result<Self> {
        let empty = tempfile::tempdir()?;
        let seed = match &flags.home {
            Some(home) => {
                check_seed(home, flags).with_context(|| format!("--home {}", home.display()))?
            }
            None => empty.path().into(),
        };
        Ok(Self {
            seed,
            _empty: empty,
            holding_keys: variables_holding_keys(flags),
        })
    }

    pub(super) fn seed(&self) -> Home {
        Home::Given(self.seed.clone())
    }

    pub(super) async fn fresh_home(&self) -> Result<TrialHome<'_>> {
        let copy = ScratchCopy::of(&self.seed, "home").await?;
        let home = copy.path.clone();
        off_thread(move || lend_python_packages(&home)).await?;
        Ok(TrialHome {
            copy,
            holding_keys: &self.holding_keys,
        })
    }
}

impl TrialHome<'_> {
    pub(super) fn as_home(&self) -> Home {
        Home::Given(self.copy.path.clone())
    }

    /// What the command already sets or unsets stays so.
    pub(super) fn give_to(&self, command: &mut Command) -> Result<()> {
        let own = command.as_std().get_envs();
        let own =
            Vec::from_iter(own.map(|(name, value)| (name.to_owned(), value.map(OsString::from))));

        let home = &self.copy.path;
        self.as_home().give_to(command);
        for name in SHARED_PLACES {
            command.env_remove(name);
        }
        // npm's default is beside the user's node.
        command.env("NPM_CONFIG_PREFIX", home.join(".local"));
        for (name, folder) in TOOLCHAINS {
            let users = env::home_dir().map(|home| home.join(folder));
            if let Some(users) = users.filter(|it| it.is_dir() && env::var_os(name).is_none()) {
                command.env(name, users);
            }
        }
        if let Some(path) = env::var_os("PATH") {
            let installed = PROGRAMS.iter().map(|folder| home.join(folder));
            command.env(
                "PATH",
                env::join_paths(installed.chain(env::split_paths(&path)))?,
            );
        }
        for name in self.holding_keys {
            command.env_remove(name);
        }

        for (name, value) in own {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(())
    }

    pub(super) async fn remove(self) -> Result<()> {
        self.copy.remove().await
    }
}

/// An agent or a test runner may be among the user's packages. Python reads those after the trial's own.
fn lend_python_packages(home: &Path) -> Result<()> {
    let Some(users_home) = env::home_dir() else {
        return Ok(());
    };
    for [versions, packages] in PYTHON_PACKAGES {
        for version in fs::read_dir(users_home.join(versions))
            .into_iter()
            .flatten()
            .flatten()
        {
            let users = version.path().join(packages);
            if users.is_dir() {
                let own = home.join(users.strip_prefix(&users_home)?);
                fs::create_dir_all(&own)?;
                fs::write(own.join("users.pth"), users.as_os_str().as_encoded_bytes())?;
            }
        }
    }
    Ok(())
}

/// Every provider's key counts, since a check runs without knowing which one will be used.
fn variables_holding_keys(flags: &Flags) -> Vec<OsString> {
    let usual = Provider::all().filter_map(Provider::key_variable);
    let names = usual
        .map(String::from)
        .chain(flags.model.key_variable.clone());
    let keys =
        Vec::from_iter(names.filter_map(|name| Some(env::var(name).ok()?.trim().to_owned())));
    let holds_key = |value: &str| {
        let mut keys = keys.iter().filter(|key| !key.is_empty());
        keys.any(|key| value.trim() == key || (key.len() >= SHORTEST_KEY && value.contains(key)))
    };
    let holding = env::vars_os().filter(|(_, value)| holds_key(&value.to_string_lossy()));
    holding.map(|(name, _)| name).collect()
}

/// Gives its whole path. A copy of it must hold no tests, no results and no other trial.
fn check_seed(home: &Path, flags: &Flags) -> Result<PathBuf> {
    let home = home
        .canonicalize()
        .context("it must be a folder, which may be empty")?;
    for other in [&flags.tasks]
        .into_iter()
        .chain(&flags.out)
        .chain([&env::temp_dir()])
    {
        let whole = other
            .canonicalize()
            .or_else(|_| std::path::absolute(other))?;
        ensure!(
            !whole.starts_with(&home),
            "it holds {}, which no trial may be given",
            other.display()
        );
    }
    check_self_contained(&home)?;
    Ok(home)
}
