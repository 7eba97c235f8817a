//! Settings from `DSH_MIMIC_*` environment variables.

use std::{ffi::OsString, fmt::Display, str::FromStr};

pub(crate) const PREFIX: &str = "DSH_MIMIC_";
#[cfg(feature = "shell")]
pub(crate) const GUARD_PREFIX: &str = "DSH_MIMIC_GUARD_";

/// A setting that can't be used. Its message names the setting and what would be valid, and never
/// holds a key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub(crate) String);

#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    /// The name without its prefix, in lower case, as a settings file spells it.
    pub(crate) key: String,
    pub(crate) value: String,
    prefix: &'static str,
}

impl Variable {
    /// The variables under `prefix`. One that is set to nothing counts as unset.
    pub(crate) fn all(
        prefix: &'static str,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> impl Iterator<Item = Self> {
        environment.into_iter().filter_map(move |(name, value)| {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            Some(Self {
                key: name.strip_prefix(prefix)?.to_ascii_lowercase(),
                name: name.into(),
                value: Some(value.trim()).filter(|value| !value.is_empty())?.into(),
                prefix,
            })
        })
    }

    pub(crate) fn parse<T: FromStr<Err: Display>>(&self) -> Result<T, SettingError> {
        self.value.parse().map_err(|cause| self.invalid(cause))
    }

    pub(crate) fn invalid(&self, cause: impl Display) -> SettingError {
        SettingError(format!("{}: {cause}", self.name))
    }

    pub(crate) fn unknown(&self, keys: &[&str]) -> SettingError {
        let names: Vec<_> = keys
            .iter()
            .map(|key| self.prefix.to_owned() + &key.to_uppercase())
            .collect();
        self.invalid(format_args!(
            "unknown variable; expected one of: {}",
            names.join(", ")
        ))
    }
}
