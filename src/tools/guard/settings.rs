//! The guard's three settings, from serde and from variables.

use std::{ffi::OsString, time::Duration};

use serde::{Deserialize, Deserializer, de::Error as _};

use super::{Guard, GuardMode};
use crate::{SettingError, Variables};

const GUARD_PREFIX: &str = "DSH_MIMIC_GUARD_";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the guard's settings")]
struct Settings {
    mode: Option<GuardMode>,
    default_timeout_seconds: Option<Seconds>,
    max_timeout_seconds: Option<Seconds>,
}

impl Settings {
    fn apply_to(self, guard: Guard) -> Guard {
        let or = |seconds: Option<Seconds>, old| seconds.map_or(old, |seconds| seconds.0);
        Guard {
            mode: self.mode.unwrap_or(guard.mode),
            default_timeout: or(self.default_timeout_seconds, guard.default_timeout),
            max_timeout: or(self.max_timeout_seconds, guard.max_timeout),
        }
    }
}

struct Seconds(Duration);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer).map(Duration::try_from_secs_f64) {
            Ok(Ok(timeout)) if !timeout.is_zero() => Ok(Self(timeout)),
            _ => Err(D::Error::custom(
                "a timeout must be a number of seconds above 0",
            )),
        }
    }
}

impl<'de> Deserialize<'de> for Guard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Settings::deserialize(deserializer)?.apply_to(Self::strict()))
    }
}

impl Guard {
    /// Overrides the settings from `DSH_MIMIC_GUARD_MODE`, `DSH_MIMIC_GUARD_DEFAULT_TIMEOUT_SECONDS`
    /// and `DSH_MIMIC_GUARD_MAX_TIMEOUT_SECONDS`.
    ///
    /// # Errors
    ///
    /// A `DSH_MIMIC_GUARD_*` variable is unknown, or its value is not valid.
    pub fn with_env(self) -> Result<Self, SettingError> {
        self.with_variables(std::env::vars_os())
    }

    fn with_variables(
        self,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, SettingError> {
        let mut variables = Variables::under(GUARD_PREFIX, environment);
        let guard =
            variables.apply(self, |guard, setting: Settings| Ok(setting.apply_to(guard)))?;
        variables.deny_unknown(&[])?;
        Ok(guard)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(key: &str, value: &str) -> Result<Guard, String> {
        let variables = [(format!("{GUARD_PREFIX}{key}").into(), value.into())];
        Guard::strict()
            .with_variables(variables)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn variables_override_each_setting() {
        let seconds = |seconds| Some(Duration::from_secs(seconds));
        assert_eq!(load("MODE", " Off\r").unwrap().timeout(None), None);
        assert_eq!(load("MODE", "").unwrap().mode, GuardMode::Strict);
        assert_eq!(
            load("DEFAULT_TIMEOUT_SECONDS", "7").unwrap().timeout(None),
            seconds(7)
        );
        assert_eq!(
            load("MAX_TIMEOUT_SECONDS", "9")
                .unwrap()
                .timeout(seconds(10)),
            seconds(9)
        );
    }

    #[test]
    fn a_bad_variable_is_named_with_what_is_valid() {
        assert!(
            load("MODE", "lax")
                .unwrap_err()
                .contains("off, timeout, strict")
        );
        assert!(
            load("MAX_TIMEOUT_SECONDS", "5m")
                .unwrap_err()
                .contains("number of seconds")
        );
        assert!(
            load("MOOD", "off")
                .unwrap_err()
                .contains("DSH_MIMIC_GUARD_MODE")
        );
    }
}
