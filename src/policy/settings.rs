//! A policy as settings: through serde, and from variables.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, json};

use super::{FirstPrompt, LaterPrompt, Policy, Preset, PromoteOn, Subagents, Surface};
use crate::{
    Effort, SettingError, ToolDefinition, Variables,
    host::names::{EditName, ReadName, ShellName, WriteName},
    names::normalize,
};

/// Each field is a key in a file, and a variable.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a policy's settings")]
struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    preset: Option<Preset>,
    #[serde(skip_serializing_if = "Option::is_none")]
    targets: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    surface: Option<SurfaceSetting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    persona: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_prompt: Option<FirstPrompt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    later_prompt: Option<LaterPrompt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    promote_on: Option<PromoteOn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_cap: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    any_catalog: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shell_tool: Option<ShellName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    read_tool: Option<ReadName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    write_tool: Option<WriteName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edit_tool: Option<EditName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagents: Option<Subagents>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_markers: Option<Vec<(String, String)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_phrases: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_dead: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redo_first_answer: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
}

/// Which of the options that have a default the user has set. Only those are serialized, so that a
/// saved policy gets the better defaults of a later release.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chosen {
    pub(super) preset: bool,
    pub(super) targets: bool,
    pub(super) surface: bool,
    pub(super) first_prompt: bool,
    pub(super) output_cap: bool,
    pub(super) any_catalog: bool,
    pub(super) subagents: bool,
    pub(super) context_markers: bool,
    pub(super) plan_phrases: bool,
}

impl Settings {
    fn of(policy: &Policy) -> Self {
        let (chosen, policy) = (policy.chosen, policy.clone());
        let targets = policy.targets.patterns().map(String::from).collect();
        Self {
            preset: chosen.preset.then_some(policy.preset),
            targets: chosen.targets.then_some(targets),
            surface: chosen.surface.then_some(SurfaceSetting(policy.surface)),
            persona: policy.persona.map(|persona| persona.0),
            first_prompt: chosen.first_prompt.then_some(policy.first_prompt),
            later_prompt: policy.later_prompt,
            promote_on: policy.promote_on,
            output_cap: chosen.output_cap.then_some(policy.output_cap),
            any_catalog: chosen.any_catalog.then_some(policy.any_catalog),
            shell_tool: policy.tool_names.shell,
            read_tool: policy.tool_names.read,
            write_tool: policy.tool_names.write,
            edit_tool: policy.tool_names.edit,
            subagents: chosen.subagents.then_some(policy.subagents),
            context_markers: chosen.context_markers.then_some(policy.injected.markers),
            plan_phrases: chosen.plan_phrases.then_some(policy.plan_phrases.0),
            context_tags: Some(policy.injected.tags).filter(|tags| !tags.is_empty()),
            retry_dead: policy.retry_dead,
            redo_first_answer: policy.redo_first_answer,
            effort: policy.effort,
        }
    }

    fn apply_to(self, mut policy: Policy) -> Result<Policy, SettingError> {
        if let Some(targets) = self.targets {
            policy = policy.with_targets(targets)?;
        }
        let names = &mut policy.tool_names;
        names.shell = self.shell_tool.or(names.shell.take());
        names.read = self.read_tool.or(names.read.take());
        names.write = self.write_tool.or(names.write.take());
        names.edit = self.edit_tool.or(names.edit.take());
        let surface = self.surface.map(|setting| setting.0);
        Ok(policy
            .with_some(self.preset, Policy::with_preset)
            .with_some(surface, Policy::with_surface)
            .with_some(self.persona, Policy::with_persona)
            .with_some(self.first_prompt, Policy::with_first_prompt)
            .with_some(self.later_prompt, Policy::with_later_prompt)
            .with_some(self.promote_on, Policy::with_promote_on)
            .with_some(self.output_cap, Policy::with_output_cap)
            .with_some(self.any_catalog, Policy::with_any_catalog)
            .with_some(self.subagents, Policy::with_subagents)
            .with_some(self.context_markers, Policy::with_context_markers)
            .with_some(self.plan_phrases, Policy::with_plan_phrases)
            .with_some(self.context_tags, Policy::with_context_tags)
            .with_some(self.retry_dead, Policy::with_retry_dead)
            .with_some(self.redo_first_answer, Policy::with_redo_first_answer)
            .with_some(self.effort, Policy::with_effort))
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
    /// Takes this release's defaults as chosen, so that they are serialized too. Options that
    /// follow the preset stay unset.
    pub fn with_explicit_defaults(mut self) -> Self {
        self.chosen = Chosen {
            preset: true,
            targets: true,
            surface: true,
            first_prompt: true,
            output_cap: true,
            any_catalog: true,
            subagents: true,
            context_markers: true,
            plan_phrases: true,
        };
        self
    }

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

    fn with_some<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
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
    fn only_what_was_chosen_is_serialized_even_if_it_is_the_default() {
        assert_eq!(json!(Policy::default()), json!({}));
        let defaults = json!(Policy::default().with_explicit_defaults());
        assert_eq!(defaults["surface"], "pair");
        for (key, value) in defaults.as_object().unwrap() {
            let chosen = json!({key: value});
            assert_eq!(json!(Policy::deserialize(&chosen).unwrap()), chosen);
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
