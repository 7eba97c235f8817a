//! Settings from `DSH_MIMIC_*` environment variables.
//!
//! This file maps variables to a struct's fields, and `setting` parses one variable's text.

mod setting;

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use dsh_mimic::Policy;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const PREFIX: &str = "DSH_MIMIC_";

/// Each part of the command reads its keys, and whatever is left is a mistake. The letter case of
/// a key is ignored, and a variable that is set to nothing counts as unset.
pub(crate) struct Variables {
    set: Vec<Variable>,
    /// The keys that have been asked for.
    known: Vec<&'static str>,
}

struct Variable {
    name: String,
    /// The name without its prefix, in lower case, as a settings file spells it.
    key: String,
    value: OsString,
}

impl Variables {
    pub(crate) fn from_env() -> Self {
        Self::of(std::env::vars_os())
    }

    fn of(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut set = Vec::new();
        for (name, value) in environment {
            let name = name.to_string_lossy().into_owned();
            if let Some(key) = name.strip_prefix(PREFIX).map(str::to_ascii_lowercase)
                && !value.to_string_lossy().trim().is_empty()
            {
                set.push(Variable { name, key, value });
            }
        }
        // Of two spellings of a key, the one in capitals is applied last, and wins.
        set.sort_by(|a, b| b.name.cmp(&a.name));
        Self {
            set,
            known: Vec::new(),
        }
    }

    /// For each variable that is named for a field of `S`, its key and an `S` with that one field
    /// set. A table is written as JSON, and a list as JSON or with commas.
    pub(crate) fn read<S: DeserializeOwned>(&mut self) -> Result<Vec<(&str, S)>> {
        let keys = setting::keys_of::<S>();
        for key in keys {
            if !self.known.contains(key) {
                self.known.push(key);
            }
        }
        let own = self.set.iter().filter(|set| keys.contains(&&*set.key));
        own.map(|variable| {
            let setting = variable.read().with_context(|| variable.name.clone())?;
            Ok((variable.key.as_str(), setting))
        })
        .collect()
    }

    pub(crate) fn apply_to(&mut self, policy: &Policy) -> Result<Policy> {
        let mut settings: Map<_, _> = serde_json::from_value(json!(policy))?;
        for (key, with_key) in self.read::<Policy>()? {
            settings.insert(key.into(), json!(with_key)[key].take());
        }
        Ok(serde_json::from_value(Value::Object(settings))?)
    }

    /// Refuses a variable that nothing has read.
    pub(crate) fn deny_unknown(self) -> Result<()> {
        let is_unknown =
            |variable: &&Variable| !self.known.contains(&&*variable.key) && !variable.is_foreign();
        if let Some(variable) = self.set.iter().find(is_unknown) {
            let name = |key: &&str| PREFIX.to_owned() + &key.to_uppercase();
            let names: Vec<_> = self.known.iter().map(name).collect();
            bail!(
                "{}: unknown variable; expected one of: {}",
                variable.name,
                names.join(", ")
            );
        }
        Ok(())
    }
}

impl Variable {
    fn read<S: DeserializeOwned>(&self) -> Result<S> {
        let text = self.value.to_str().context("it is not UTF-8")?;
        Ok(setting::read(&self.key, text.trim())?)
    }

    /// The command has no guard, but the agent beside it may have one.
    fn is_foreign(&self) -> bool {
        self.key.starts_with("guard_") || self.is_from_kubernetes()
    }

    /// Kubernetes sets these for a service named `dsh-mimic`.
    fn is_from_kubernetes(&self) -> bool {
        // A bare number is a user's attempt at a setting.
        let is_address = self.key == "port" && self.value.to_string_lossy().contains("://");
        is_address || self.key.starts_with("service_") || self.key.starts_with("port_")
    }
}

#[cfg(test)]
mod tests;
