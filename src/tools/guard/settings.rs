//! The guard's three settings, from serde and from variables.

use std::{ffi::OsString, time::Duration};

use serde::{Deserialize, Deserializer};

use super::{Guard, GuardMode};
use crate::SettingError;

const GUARD_PREFIX: &str = "DSH_MIMIC_GUARD_";
const UNKNOWN_VARIABLE: &str = "unknown variable; expected one of: DSH_MIMIC_GUARD_MODE, \
    DSH_MIMIC_GUARD_DEFAULT_TIMEOUT_SECONDS, DSH_MIMIC_GUARD_MAX_TIMEOUT_SECONDS";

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

#[derive(Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(Duration);

const NO_SECONDS: &str = "a timeout must be a number of seconds above 0";

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        match Duration::try_from_secs_f64(seconds) {
            Ok(timeout) if !timeout.is_zero() => Ok(Self(timeout)),
            _ => Err(NO_SECONDS),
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
        mut self,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, SettingError> {
        for (name, value) in environment {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if let Some(key) = name.strip_prefix(GUARD_PREFIX)
                && !value.trim().is_empty()
            {
                self.set(key, value.trim())
                    .map_err(|cause| SettingError(format!("{name}: {cause}")))?;
            }
        }
        Ok(self)
    }

    fn set(&mut self, key: &str, text: &str) -> Result<(), Box<dyn std::error::Error>> {
        let seconds = || Seconds::try_from(text.parse::<f64>().or(Err(NO_SECONDS))?);
        match key.to_ascii_uppercase().as_str() {
            "MODE" => self.mode = text.parse()?,
            "DEFAULT_TIMEOUT_SECONDS" => self.default_timeout = seconds()?.0,
            "MAX_TIMEOUT_SECONDS" => self.max_timeout = seconds()?.0,
            _ => return Err(UNKNOWN_VARIABLE.into()),
        }
        Ok(())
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
