//! The guard's three settings, from serde and from variables.

use std::{ffi::OsString, time::Duration};

use serde::{Deserialize, Deserializer};

use super::{Guard, GuardMode};
use crate::{
    SettingError,
    variables::{GUARD_PREFIX, Variable},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the guard's settings")]
struct Settings {
    mode: Option<GuardMode>,
    default_timeout_seconds: Option<Seconds>,
    max_timeout_seconds: Option<Seconds>,
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let timeout = Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|timeout| !timeout.is_zero());
        timeout
            .map(Self)
            .ok_or("a timeout must be a number of seconds above 0")
    }
}

impl<'de> Deserialize<'de> for Guard {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let settings = Settings::deserialize(deserializer)?;
        let guard = Self::strict();
        Ok(Self {
            mode: settings.mode.unwrap_or(guard.mode),
            default_timeout: settings
                .default_timeout_seconds
                .map_or(guard.default_timeout, |s| s.0),
            max_timeout: settings
                .max_timeout_seconds
                .map_or(guard.max_timeout, |s| s.0),
            ..guard
        })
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
        mut self,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, SettingError> {
        for variable in Variable::all(GUARD_PREFIX, environment) {
            let seconds = || {
                let number = variable.value.parse().unwrap_or(f64::NAN);
                Seconds::try_from(number).map_err(|cause| variable.invalid(cause))
            };
            match variable.key.as_str() {
                "mode" => self.mode = variable.parse()?,
                "default_timeout_seconds" => self.default_timeout = seconds()?.0,
                "max_timeout_seconds" => self.max_timeout = seconds()?.0,
                _ => {
                    return Err(variable.unknown(&[
                        "mode",
                        "default_timeout_seconds",
                        "max_timeout_seconds",
                    ]));
                }
            }
        }
        Ok(self)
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
