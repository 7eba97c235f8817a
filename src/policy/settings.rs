//! A policy as settings, through serde.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, json};

use super::{FirstPrompt, LaterPrompt, Policy, Preset, PromoteOn, Subagents, Surface};
use crate::{
    Effort, SettingError, ToolDefinition,
    host::names::{EditName, ReadName, ShellName, WriteName},
    names::normalize,
};

/// Each field is named for its method of [`Policy`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a policy's settings")]
struct PolicySettings {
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
pub(super) struct ExplicitOptions {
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

impl PolicySettings {
    fn of(policy: &Policy) -> Self {
        let (explicit, policy) = (policy.explicit, policy.clone());
        let targets = policy.targets.patterns().map(String::from).collect();
        Self {
            preset: explicit.preset.then_some(policy.preset),
            targets: explicit.targets.then_some(targets),
            surface: explicit.surface.then_some(SurfaceSetting(policy.surface)),
            persona: policy.persona.map(|persona| persona.0),
            first_prompt: explicit.first_prompt.then_some(policy.first_prompt),
            later_prompt: policy.later_prompt,
            promote_on: policy.promote_on,
            output_cap: explicit.output_cap.then_some(policy.output_cap),
            any_catalog: explicit.any_catalog.then_some(policy.any_catalog),
            shell_tool: policy.tool_names.shell,
            read_tool: policy.tool_names.read,
            write_tool: policy.tool_names.write,
            edit_tool: policy.tool_names.edit,
            subagents: explicit.subagents.then_some(policy.subagents),
            context_markers: explicit
                .context_markers
                .then_some(policy.context_markers.markers),
            plan_phrases: explicit.plan_phrases.then_some(policy.plan_phrases.0),
            context_tags: Some(policy.context_markers.tags).filter(|tags| !tags.is_empty()),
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
        PolicySettings::deserialize(deserializer)?
            .apply_to(Self::default())
            .map_err(D::Error::custom)
    }
}

impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        PolicySettings::of(self).serialize(serializer)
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
        self.explicit = ExplicitOptions {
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

    #[test]
    fn only_what_was_chosen_is_serialized_even_if_it_is_the_default() {
        assert_eq!(json!(Policy::default()), json!({}));
        let defaults = json!(Policy::default().with_explicit_defaults());
        assert_eq!(defaults["surface"], "pair");
        for (key, value) in defaults.as_object().unwrap() {
            let explicit = json!({key: value});
            assert_eq!(json!(Policy::deserialize(&explicit).unwrap()), explicit);
        }
    }
}
