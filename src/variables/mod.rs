//! Settings from `DSH_MIMIC_*` environment variables.

mod setting;

use std::{ffi::OsString, fmt};

use serde::de::DeserializeOwned;

pub(crate) const PREFIX: &str = "DSH_MIMIC_";

/// A setting that can't be used. Its message names the setting and what would be valid, and never
/// holds a key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub(crate) String);

/// The `DSH_MIMIC_*` variables, for a program that keeps settings of its own under that prefix.
///
/// Each part of the program reads its keys, and whatever is left is a mistake. The letter case of
/// a key is ignored, and a variable that is set to nothing counts as unset.
///
/// ```no_run
/// use dsh_mimic::{Policy, Variables};
///
/// #[derive(serde::Deserialize)]
/// struct Own {
///     workers: Option<u32>, // DSH_MIMIC_WORKERS
/// }
///
/// let mut variables = Variables::from_env();
/// let policy = Policy::default().with_variables(&mut variables)?;
/// let workers = variables.apply(4, |workers, own: Own| Ok(own.workers.unwrap_or(workers)))?;
/// variables.deny_unknown(&[])?;
/// # Ok::<(), dsh_mimic::SettingError>(())
/// ```
#[derive(Debug)]
pub struct Variables {
    prefix: &'static str,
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
    /// The variables of this process.
    pub fn from_env() -> Self {
        Self::under(PREFIX, std::env::vars_os())
    }

    pub(crate) fn under(
        prefix: &'static str,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        let mut set = Vec::new();
        for (name, value) in environment {
            let name = name.to_string_lossy().into_owned();
            if let Some(key) = name.strip_prefix(prefix).map(str::to_ascii_lowercase)
                && !value.to_string_lossy().trim().is_empty()
            {
                set.push(Variable { name, key, value });
            }
        }
        // Of two spellings of a key, the one in capitals is applied last, and wins.
        set.sort_by(|a, b| b.name.cmp(&a.name));
        Self {
            prefix,
            set,
            known: Vec::new(),
        }
    }

    /// Changes `value` by each variable that is named for a field of `S`, a struct of options.
    ///
    /// `change` gets an `S` with that one field set. A table is written as JSON, and a list as
    /// JSON or with commas.
    ///
    /// # Errors
    ///
    /// A value does not suit its field, or `change` refuses it. The message names the variable.
    pub fn apply<S: DeserializeOwned, T>(
        &mut self,
        mut value: T,
        change: impl Fn(T, S) -> Result<T, SettingError>,
    ) -> Result<T, SettingError> {
        let keys = setting::keys_of::<S>();
        for key in keys {
            if !self.known.contains(key) {
                self.known.push(key);
            }
        }
        for variable in self.set.iter().filter(|set| keys.contains(&&*set.key)) {
            let text = variable.value.to_str();
            let text = text.ok_or_else(|| variable.invalid("it is not UTF-8"))?;
            let setting = setting::read(&variable.key, text.trim())
                .map_err(|cause| variable.invalid(cause))?;
            value = change(value, setting).map_err(|cause| variable.invalid(cause))?;
        }
        Ok(value)
    }

    /// Refuses a variable that nothing has read, unless its key starts with one of `others`, which
    /// are in lower case. Those that Kubernetes sets for a service named `dsh-mimic` pass too.
    ///
    /// # Errors
    ///
    /// There is one. The message lists the valid names.
    pub fn deny_unknown(self, others: &[&str]) -> Result<(), SettingError> {
        self.deny(|variable| {
            let is_others = others.iter().any(|start| variable.key.starts_with(start));
            !is_others && !variable.is_from_kubernetes()
        })
    }

    /// For a part that shares the prefix with parts that it does not know: refuses only what looks
    /// like a slip for one of its own keys.
    pub(crate) fn deny_mistyped(self) -> Result<(), SettingError> {
        self.deny(|variable| self.known.iter().any(|key| variable.resembles(key)))
    }

    fn deny(&self, is_wrong: impl Fn(&Variable) -> bool) -> Result<(), SettingError> {
        let mut unread = self
            .set
            .iter()
            .filter(|set| !self.known.contains(&&*set.key));
        let Some(variable) = unread.find(|variable| is_wrong(variable)) else {
            return Ok(());
        };
        let name = |key: &&str| self.prefix.to_owned() + &key.to_uppercase();
        let names: Vec<_> = self.known.iter().map(name).collect();
        Err(variable.invalid(format_args!(
            "unknown variable; expected one of: {}",
            names.join(", ")
        )))
    }
}

impl Variable {
    fn invalid(&self, cause: impl fmt::Display) -> SettingError {
        SettingError(format!("{}: {cause}", self.name))
    }

    /// Two slips apart at most, or the same but for added or dropped words.
    fn resembles(&self, key: &str) -> bool {
        let has_words =
            |long: &str, short: &str| format!("_{long}_").contains(&format!("_{short}_"));
        strsim::osa_distance(&self.key, key) <= 2
            || has_words(&self.key, key)
            || has_words(key, &self.key)
    }

    fn is_from_kubernetes(&self) -> bool {
        // A bare number is a user's attempt at a setting.
        let is_address = self.key == "port" && self.value.to_string_lossy().contains("://");
        is_address || self.key.starts_with("service_") || self.key.starts_with("port_")
    }
}

/// A value may hold a key or a prompt.
impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Own {
        label: Option<String>,
    }

    fn label(set: Vec<(&str, OsString)>) -> Result<Option<String>, String> {
        let set = set.into_iter().map(|(name, value)| (name.into(), value));
        let mut variables = Variables::under("X_", set);
        assert!(!format!("{variables:?}").contains("upper"));
        let label = variables.apply(None, |_, own: Own| Ok(own.label));
        label.map_err(|error| error.to_string())
    }

    #[test]
    fn capitals_win_in_any_order() {
        let mut set = vec![("X_label", "lower".into()), ("X_LABEL", "upper".into())];
        assert_eq!(label(set.clone()), Ok(Some("upper".into())));
        set.reverse();
        assert_eq!(label(set), Ok(Some("upper".into())));
    }

    #[cfg(unix)]
    #[test]
    fn only_a_value_that_is_read_must_be_utf_8() {
        let bytes = || std::os::unix::ffi::OsStringExt::from_vec(b"caf\xe9".into());
        assert_eq!(label(vec![("X_OTHER", bytes())]), Ok(None));
        let refused = label(vec![("X_LABEL", bytes())]);
        assert_eq!(refused, Err("X_LABEL: it is not UTF-8".into()));
    }
}
