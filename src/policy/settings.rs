//! A policy as settings: through serde, and from variables.

use std::ffi::OsString;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, json};

use super::{
    FirstPrompt, LaterPrompt, Persona, Policy, Preset, PromoteOn, Surface, host::ShellName,
};
use crate::{
    SettingError, ToolDefinition,
    names::normalize,
    variables::{PREFIX, Variable},
};

const KEYS: [&str; 12] = [
    "preset",
    "targets",
    "surface",
    "persona",
    "first_prompt",
    "later_prompt",
    "promote_on",
    "output_cap",
    "any_catalog",
    "shell_tool",
    "context_markers",
    "plan_phrases",
];

/// The guard's variables, and those that Kubernetes sets for a service named `dsh-mimic`.
const FOREIGN_PREFIXES: [&str; 3] = ["guard_", "service_", "port_"];
/// The command's variables, which share the prefix.
const COMMAND_KEYS: [&str; 5] = ["listen", "allow_remote", "upstream", "provider", "journal"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a policy's settings")]
struct Settings {
    preset: Option<Preset>,
    targets: Option<Vec<String>>,
    surface: Option<SurfaceSetting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    persona: Option<String>,
    first_prompt: Option<FirstPrompt>,
    // These two are written only where overridden, so that a saved policy can change its preset.
    #[serde(skip_serializing_if = "Option::is_none")]
    later_prompt: Option<LaterPrompt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    promote_on: Option<PromoteOn>,
    output_cap: Option<u32>,
    any_catalog: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shell_tool: Option<ShellName>,
    context_markers: Option<Vec<(String, String)>>,
    plan_phrases: Option<Vec<String>>,
}

impl Settings {
    fn apply_to(self, mut policy: Policy) -> Result<Policy, SettingError> {
        if let Some(targets) = self.targets {
            policy = policy.with_targets(targets)?;
        }
        if let Some(markers) = self.context_markers {
            policy = policy.with_context_markers(markers);
        }
        if let Some(phrases) = self.plan_phrases {
            policy = policy.with_plan_phrases(phrases);
        }
        Ok(Policy {
            preset: self.preset.unwrap_or(policy.preset),
            surface: self.surface.map_or(policy.surface, |surface| surface.0),
            persona: self.persona.map(Persona).or(policy.persona),
            first_prompt: self.first_prompt.unwrap_or(policy.first_prompt),
            later_prompt: self.later_prompt.or(policy.later_prompt),
            promote_on: self.promote_on.or(policy.promote_on),
            output_cap: self.output_cap.unwrap_or(policy.output_cap),
            any_catalog: self.any_catalog.unwrap_or(policy.any_catalog),
            shell_tool: self.shell_tool.or(policy.shell_tool),
            ..policy
        })
    }
}

impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Settings::deserialize(deserializer)?
            .apply_to(Self::default())
            .map_err(D::Error::custom)
    }
}

impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings = Settings {
            preset: Some(self.preset),
            targets: Some(self.targets.patterns().map(String::from).collect()),
            surface: Some(SurfaceSetting(self.surface.clone())),
            persona: self.persona.clone().map(|persona| persona.0),
            first_prompt: Some(self.first_prompt),
            later_prompt: self.later_prompt,
            promote_on: self.promote_on,
            output_cap: Some(self.output_cap),
            any_catalog: Some(self.any_catalog),
            shell_tool: self.shell_tool.clone(),
            context_markers: Some(self.injected.markers.clone()),
            plan_phrases: Some(self.injected.plan_phrases.clone()),
        };
        settings.serialize(serializer)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
struct SurfaceSetting(Surface);

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table with `name`, `description` and `parameters`"
)]
struct ToolSetting {
    name: String,
    description: String,
    /// The schema, or a string with its exact JSON text.
    parameters: Value,
}

impl TryFrom<Value> for SurfaceSetting {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let definition = |tool: ToolSetting| match tool.parameters {
            Value::String(text) => {
                ToolDefinition::from_schema_text(tool.name, tool.description, &text)
            }
            schema => Ok(ToolDefinition::new(tool.name, tool.description, schema)),
        };
        Ok(Self(
            match (value.as_str().map(normalize).as_deref(), &value[0]) {
                (Some("pair"), _) => Surface::Pair,
                (Some("shell-only"), _) => Surface::ShellOnly,
                (_, Value::String(_)) => Surface::Named(serde_json::from_value(value)?),
                (_, Value::Object(_)) => {
                    let tools = serde_json::from_value::<Vec<_>>(value)?.into_iter();
                    Surface::Custom(tools.map(definition).collect::<Result<_, _>>()?)
                }
                _ => {
                    return Err(Self::Error::custom(format_args!(
                        "unknown surface {value}; expected one of: pair, shell-only, \
                     a list of tool names, a list of tool definitions"
                    )));
                }
            },
        ))
    }
}

impl From<SurfaceSetting> for Value {
    fn from(surface: SurfaceSetting) -> Self {
        let setting = |tool: &ToolDefinition| json!({"name": tool.name(), "description": tool.description(), "parameters": tool.parameters()});
        match surface.0 {
            Surface::Pair => "pair".into(),
            Surface::ShellOnly => "shell-only".into(),
            Surface::Named(names) => names.into(),
            Surface::Custom(tools) => tools.iter().map(setting).collect(),
        }
    }
}

impl Policy {
    /// Overrides settings from variables named for their keys, such as `DSH_MIMIC_PRESET`.
    ///
    /// A list or a table is written as JSON. Targets and plan phrases may also be split by commas.
    ///
    /// # Errors
    ///
    /// A `DSH_MIMIC_*` variable is unknown, or its value is not valid.
    pub fn with_env(self) -> Result<Self, SettingError> {
        self.with_variables(std::env::vars_os())
    }

    fn with_variables(
        mut self,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, SettingError> {
        for variable in Variable::all(PREFIX, environment) {
            let (key, text) = (variable.key.as_str(), variable.value.as_str());
            let value: Value = match key {
                _ if COMMAND_KEYS.contains(&key) => continue,
                // Kubernetes again. A bare number is a user's attempt at `listen`.
                "port" if text.contains("://") => continue,
                _ if FOREIGN_PREFIXES
                    .iter()
                    .any(|prefix| key.starts_with(prefix)) =>
                {
                    continue;
                }
                _ if !KEYS.contains(&key) => {
                    return Err(variable.unknown(&[&KEYS[..], &COMMAND_KEYS].concat()));
                }
                "persona" => text.into(),
                "targets" if !text.starts_with('[') => split_globs(text).collect(),
                _ if text.starts_with(['[', '{']) => variable.parse()?,
                "plan_phrases" => text.split(',').map(str::trim).collect(),
                "output_cap" | "any_catalog" => {
                    text.to_lowercase().parse().unwrap_or_else(|_| text.into())
                }
                _ => text.into(),
            };
            let settings = Settings::deserialize(json!({key: value}))
                .map_err(|cause| variable.invalid(cause))?;
            self = settings
                .apply_to(self)
                .map_err(|cause| variable.invalid(cause))?;
        }
        Ok(self)
    }
}

/// A comma inside braces is the glob's own.
fn split_globs(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |letter| {
        match letter {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0
    })
    .map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(key: &str, value: &str) -> Result<Value, String> {
        let variables = [(
            format!("{PREFIX}{}", key.to_uppercase()).into(),
            value.into(),
        )];
        let policy = Policy::default()
            .with_variables(variables)
            .map_err(|error| error.to_string())?;
        Ok(json!(policy)[key].clone())
    }

    #[test]
    fn every_key_has_a_variable() {
        let cases = [
            ("Anchor_Restore", json!("anchor-restore")),
            ("a, b/*", json!(["a", "b/*"])),
            (r#"["bash","read"]"#, json!(["bash", "read"])),
            ("[Be brief.]", json!("[Be brief.]")),
            ("trimmed", json!("trimmed")),
            ("replayed", json!("replayed")),
            ("never", json!("never")),
            ("1024", json!(1024)),
            ("TRUE", json!(true)),
            (
                r#"{"name":"run","argument":"script"}"#,
                json!({"name": "run", "argument": "script"}),
            ),
            (r#"[["<a>","</a>"]]"#, json!([["<a>", "</a>"]])),
            ("Read Only", json!(["read only"])),
        ];
        for (key, (text, expected)) in KEYS.into_iter().zip(cases) {
            assert_eq!(load(key, text), Ok(expected));
        }
    }

    #[test]
    fn a_bad_variable_is_named_with_what_is_valid() {
        assert!(
            load("present", "x")
                .unwrap_err()
                .contains("DSH_MIMIC_PRESET, DSH_MIMIC_TARGETS")
        );
        assert!(
            load("preset", "x")
                .unwrap_err()
                .contains("DSH_MIMIC_PRESET: unknown preset `x`; expected one of: mimic")
        );
        assert!(
            load("surface", "x")
                .unwrap_err()
                .contains("pair, shell-only")
        );
        assert!(load("any_catalog", "yes").unwrap_err().contains("boolean"));
        assert!(
            load("port", "9000")
                .unwrap_err()
                .contains("DSH_MIMIC_LISTEN")
        );
    }

    #[test]
    fn the_guards_variables_and_those_of_kubernetes_are_left_alone() {
        for key in ["guard_mode", "service_host", "port", "port_8787_tcp"] {
            assert_eq!(load(key, "tcp://127.0.0.1:8787"), Ok(Value::Null));
        }
    }

    #[test]
    fn targets_split_at_commas_outside_braces() {
        assert_eq!(
            load("targets", "{a,b}-c, d-{e,f},g*"),
            Ok(json!(["{a,b}-c", "d-{e,f}", "g*"]))
        );
    }
}
