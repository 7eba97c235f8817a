//! A policy as settings: through serde, and from variables.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, json};

use super::{FirstPrompt, LaterPrompt, Persona, Policy, Preset, PromoteOn, Subagents, Surface};
use crate::{
    Effort, SettingError, ToolDefinition, Variables,
    host::names::{EditName, ReadName, ShellName, WriteName},
    names::normalize,
};

/// Each row is a key, its type, how it is read from a policy, and how it is set in one.
macro_rules! settings {
    ($($key:ident: $type:ty, $get:expr, $set:expr;)+) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a policy's settings")]
        struct Settings {
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$type>,)+
        }

        impl Settings {
            fn of(policy: &Policy) -> Self {
                Self { $($key: { let get: Get<$type> = $get; get(policy) },)+ }
            }

            fn apply_to(self, mut policy: Policy) -> Result<Policy, SettingError> {
                $(if let Some(value) = self.$key {
                    let set: Set<$type> = $set;
                    policy = set(policy, value)?;
                })+
                Ok(policy)
            }
        }
    };
}

/// `None` leaves the key unwritten, so that a saved policy can change its preset.
type Get<T> = fn(&Policy) -> Option<T>;
type Set<T> = fn(Policy, T) -> Result<Policy, SettingError>;

// A row gives its key to files, to variables and to the lists in errors.
settings! {
    preset: Preset,
        |policy| Some(policy.preset),
        |policy, preset| Ok(policy.with_preset(preset));
    targets: Vec<String>,
        |policy| Some(policy.targets.patterns().map(String::from).collect()),
        Policy::with_targets;
    surface: SurfaceSetting,
        |policy| Some(SurfaceSetting(policy.surface.clone())),
        |policy, SurfaceSetting(surface)| Ok(Policy { surface, ..policy });
    persona: String,
        |policy| policy.persona.clone().map(|persona| persona.0),
        |policy, text| Ok(Policy { persona: Some(Persona(text)), ..policy });
    first_prompt: FirstPrompt,
        |policy| Some(policy.first_prompt),
        |policy, first_prompt| Ok(Policy { first_prompt, ..policy });
    later_prompt: LaterPrompt,
        |policy| policy.later_prompt,
        |policy, prompt| Ok(Policy { later_prompt: Some(prompt), ..policy });
    promote_on: PromoteOn,
        |policy| policy.promote_on,
        |policy, rule| Ok(Policy { promote_on: Some(rule), ..policy });
    output_cap: u32,
        |policy| Some(policy.output_cap),
        |policy, output_cap| Ok(Policy { output_cap, ..policy });
    any_catalog: bool,
        |policy| Some(policy.any_catalog),
        |policy, any_catalog| Ok(Policy { any_catalog, ..policy });
    shell_tool: ShellName,
        |policy| policy.tool_names.shell.clone(),
        |mut policy, tool| { policy.tool_names.shell = Some(tool); Ok(policy) };
    read_tool: ReadName,
        |policy| policy.tool_names.read.clone(),
        |mut policy, tool| { policy.tool_names.read = Some(tool); Ok(policy) };
    write_tool: WriteName,
        |policy| policy.tool_names.write.clone(),
        |mut policy, tool| { policy.tool_names.write = Some(tool); Ok(policy) };
    edit_tool: EditName,
        |policy| policy.tool_names.edit.clone(),
        |mut policy, tool| { policy.tool_names.edit = Some(tool); Ok(policy) };
    subagents: Subagents,
        |policy| Some(policy.subagents).filter(|&rule| rule != Subagents::default()),
        |policy, rule| Ok(policy.with_subagents(rule));
    context_markers: Vec<(String, String)>,
        |policy| Some(policy.injected.markers.clone()),
        |policy, markers| Ok(policy.with_context_markers(markers));
    plan_phrases: Vec<String>,
        |policy| Some(policy.plan_phrases.0.clone()),
        |policy, phrases| Ok(policy.with_plan_phrases(phrases));
    context_tags: Vec<String>,
        |policy| Some(policy.injected.tags.clone()).filter(|tags| !tags.is_empty()),
        |policy, tags| Ok(policy.with_context_tags(tags));
    retry_dead: bool,
        |policy| policy.retry_dead,
        |policy, is_on| Ok(policy.with_retry_dead(is_on));
    redo_first_answer: bool,
        |policy| policy.redo_first_answer,
        |policy, is_on| Ok(policy.with_redo_first_answer(is_on));
    effort: Effort,
        |policy| policy.effort,
        |policy, effort| Ok(policy.with_effort(effort));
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
        Settings::of(self).serialize(serializer)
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
    /// A list or a table is written as JSON. Targets, plan phrases and context tags may also be split by commas.
    ///
    /// # Errors
    ///
    /// A value is not valid, or a `DSH_MIMIC_*` name is close to one of the policy's without being
    /// it. Any other name is left to the rest of the program; [`Variables`] can refuse those too.
    pub fn with_env(self) -> Result<Self, SettingError> {
        self.with_shared_variables(Variables::from_env())
    }

    /// As [`with_env`](Self::with_env), for a program that has variables of its own.
    ///
    /// # Errors
    ///
    /// A value is not valid.
    pub fn with_variables(self, variables: &mut Variables) -> Result<Self, SettingError> {
        variables.apply(self, |policy, setting: Settings| setting.apply_to(policy))
    }

    fn with_shared_variables(self, mut variables: Variables) -> Result<Self, SettingError> {
        let policy = self.with_variables(&mut variables)?;
        variables.deny_mistyped()?;
        Ok(policy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::variables::PREFIX;

    fn load(key: &str, value: &str) -> Result<Value, String> {
        let name = format!("{PREFIX}{}", key.to_uppercase());
        let policy = Policy::default()
            .with_shared_variables(Variables::under(PREFIX, [(name.into(), value.into())]))
            .map_err(|error| error.to_string())?;
        Ok(json!(policy)[key].clone())
    }

    #[test]
    fn every_key_has_a_variable() {
        let cases = [
            ("preset", "Anchor_Restore", json!("anchor-restore")),
            ("targets", "a, b/*", json!(["a", "b/*"])),
            ("surface", r#"["bash","read"]"#, json!(["bash", "read"])),
            ("persona", "[Be brief.]", json!("[Be brief.]")),
            ("first_prompt", "trimmed", json!("trimmed")),
            ("later_prompt", "replayed", json!("replayed")),
            ("promote_on", "never", json!("never")),
            ("output_cap", "1024", json!(1024)),
            ("any_catalog", "TRUE", json!(true)),
            (
                "shell_tool",
                r#"{"name":"run","argument":"script"}"#,
                json!({"name": "run", "argument": "script"}),
            ),
            (
                "context_markers",
                r#"[["<a>","</a>"]]"#,
                json!([["<a>", "</a>"]]),
            ),
            ("plan_phrases", "Read Only", json!(["read only"])),
            ("context_tags", "a, <b>", json!(["a", "b"])),
            ("retry_dead", "true", json!(true)),
            ("redo_first_answer", "false", json!(false)),
            ("effort", "Max", json!("max")),
        ];
        for (key, text, expected) in cases {
            assert_eq!(load(key, text), Ok(expected));
        }
    }

    #[test]
    fn a_bad_variable_is_named_with_what_is_valid() {
        for slip in [
            "present",
            "pesret",
            "target",
            "promote",
            "cap",
            "outputcap",
            "default_preset",
        ] {
            let error = load(slip, "x").unwrap_err();
            assert!(error.contains("DSH_MIMIC_PRESET, DSH_MIMIC_TARGETS"));
        }
        assert!(
            load("targets", "a{")
                .unwrap_err()
                .contains("DSH_MIMIC_TARGETS: target")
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
    }

    #[test]
    fn other_parts_variables_are_left_alone() {
        let others = "listen allow_remote upstream provider journal guard_mode \
            allow_origins allow_hosts body_budget_mib body_wait_seconds caller_timeout_seconds \
            guard_default_timeout_seconds guard_max_timeout_seconds service_host port port_8787_tcp";
        for key in others.split(' ') {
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
