//! Presets, surfaces and targets, and the pure decision for one request.
//!
//! Nothing here does I/O or knows which API format a request is in.
//!
//! This file holds [`Policy`] and its builder methods. `options` and `targets` are its values, and
//! `settings` its serde form. `decide` is the entry point: it turns a request into a `plan` for the
//! layer, with the `decision` and `reason` that users see. It uses `first` and `surface` for a
//! bootstrap request, `second_tries` for which replies to discard, and `look` for which calls a
//! bootstrap reply may make.

mod decide;
mod decision;
mod first;
mod look;
mod options;
mod plan;
mod reason;
mod second_tries;
mod settings;
mod surface;
mod targets;

pub(crate) use decision::{Added, DecisionParts, PassCause};
pub use decision::{Decision, Withheld};
pub use options::{FirstPrompt, LaterPrompt, Preset, PromoteOn, Subagents, Surface};
pub(crate) use plan::Plan;
pub use reason::{Action, Reason};
pub(crate) use second_tries::Try;
use settings::ExplicitOptions;
use targets::Targets;

use crate::{
    Effort, SettingError,
    host::{
        ContextMarkers, PlanPhrases,
        names::{EditName, Fixed, ReadName, ShellKind, ShellName, ToolNames, WriteName},
    },
    minimal,
};

/// Which requests to rewrite, and how: a [`Preset`], with any of its options overridden.
///
/// It loads and saves through serde, where each key is named for its method. It saves only
/// the options that were set.
///
/// ```
/// use dsh_mimic::{Policy, Preset, PromoteOn};
///
/// let built = Policy::new(Preset::Anchor).with_promote_on(PromoteOn::ToolCall);
/// let loaded: Policy = serde_json::from_str(r#"{"preset":"anchor","promote_on":"tool-call"}"#)?;
/// assert_eq!(serde_json::to_value(built)?, serde_json::to_value(loaded)?);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Policy {
    preset: Preset,
    targets: Targets,
    surface: Surface,
    persona: Option<Persona>,
    first_prompt: FirstPrompt,
    later_prompt: Option<LaterPrompt>,
    promote_on: Option<PromoteOn>,
    output_cap: u32,
    any_catalog: bool,
    tool_names: ToolNames,
    subagents: Subagents,
    context_markers: ContextMarkers,
    plan_phrases: PlanPhrases,
    retry_dead: Option<bool>,
    redo_first_answer: Option<bool>,
    effort: Option<Effort>,
    explicit: ExplicitOptions,
    /// Set by `switched_off`. It is run-time state, and is not serialized.
    is_switched_off: bool,
}

/// The persona's text. `Debug` shows only its size, to keep prompts out of logs.
#[derive(Clone)]
pub(crate) struct Persona(pub(crate) String);

impl std::fmt::Debug for Persona {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl Policy {
    /// A preset with none of its options overridden.
    pub fn new(preset: Preset) -> Self {
        Self::default().with_preset(preset)
    }

    /// Changes the preset. Options that were overridden stay so.
    pub fn with_preset(mut self, preset: Preset) -> Self {
        self.preset = preset;
        self.explicit.preset = true;
        self
    }

    /// The models to rewrite for: globs over `provider/model` or a bare model, in any letter case.
    /// `*` is every model. The default is the August build of V4 Pro, under each provider's id for it.
    ///
    /// # Errors
    ///
    /// A pattern is no glob.
    pub fn with_targets(
        mut self,
        patterns: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, SettingError> {
        self.targets = Targets::new(patterns)?;
        self.explicit.targets = true;
        Ok(self)
    }

    /// The tools of request 1.
    pub fn with_surface(mut self, surface: Surface) -> Self {
        self.surface = surface;
        self.explicit.surface = true;
        self
    }

    /// A persona of your own, in place of Minimal's.
    pub fn with_persona(mut self, persona: impl Into<String>) -> Self {
        self.persona = Some(Persona(persona.into()));
        self
    }

    /// The system prompt of request 1.
    pub fn with_first_prompt(mut self, prompt: FirstPrompt) -> Self {
        self.first_prompt = prompt;
        self.explicit.first_prompt = true;
        self
    }

    /// What becomes of the caller's system prompt after promotion.
    pub fn with_later_prompt(mut self, prompt: LaterPrompt) -> Self {
        self.later_prompt = Some(prompt);
        self
    }

    /// Which reply promotes. A stage read from history follows the same rule.
    pub fn with_promote_on(mut self, rule: PromoteOn) -> Self {
        self.promote_on = Some(rule);
        self
    }

    /// Caps request 1's output tokens. It never raises the caller's limit. The default, 0, is no cap.
    pub fn with_output_cap(mut self, tokens: u32) -> Self {
        self.output_cap = tokens;
        self.explicit.output_cap = true;
        self
    }

    /// Bootstraps whatever the catalog, even an empty one, for a caller that answers the surface's
    /// tools itself. No call is then translated.
    pub fn with_any_catalog(mut self, any_catalog: bool) -> Self {
        self.any_catalog = any_catalog;
        self.explicit.any_catalog = true;
        self
    }

    /// Names the caller's POSIX shell tool, and its argument that takes the command.
    pub fn with_shell_tool(mut self, name: impl Into<String>, argument: impl Into<String>) -> Self {
        self.tool_names.shell = Some(ShellName {
            name: name.into(),
            argument: argument.into(),
            kind: None,
            fixed: Fixed::new(),
        });
        self
    }

    /// As [`with_shell_tool`](Self::with_shell_tool), for a tool that runs PowerShell. Request 1 then
    /// offers Minimal's `pwsh`.
    pub fn with_powershell_tool(
        self,
        name: impl Into<String>,
        argument: impl Into<String>,
    ) -> Self {
        let mut policy = self.with_shell_tool(name, argument);
        if let Some(shell) = &mut policy.tool_names.shell {
            shell.kind = Some(ShellKind::PowerShell);
        }
        policy
    }

    /// Names the caller's tool that reads a file, and its argument that takes the path.
    pub fn with_read_tool(mut self, name: impl Into<String>, path: impl Into<String>) -> Self {
        self.tool_names.read = Some(ReadName {
            name: name.into(),
            path: path.into(),
            fixed: Fixed::new(),
        });
        self
    }

    /// Names the caller's tool that writes a file, and its two arguments. `create` then becomes that
    /// tool, so name only one that refuses to overwrite an unread file.
    pub fn with_write_tool(
        mut self,
        name: impl Into<String>,
        path: impl Into<String>,
        content: impl Into<String>,
    ) -> Self {
        self.tool_names.write = Some(WriteName {
            name: name.into(),
            path: path.into(),
            content: content.into(),
            fixed: Fixed::new(),
        });
        self
    }

    /// Names the caller's tool that replaces text in a file, and its three arguments. `str_replace`
    /// then becomes that tool, so name only one that needs one exact and unique match.
    pub fn with_edit_tool(
        mut self,
        name: impl Into<String>,
        path: impl Into<String>,
        old: impl Into<String>,
        new: impl Into<String>,
    ) -> Self {
        self.tool_names.edit = Some(EditName {
            name: name.into(),
            path: path.into(),
            old: old.into(),
            new: new.into(),
            fixed: Fixed::new(),
        });
        self
    }

    /// What becomes of a request that marks itself as a subagent's or a helper's.
    pub fn with_subagents(mut self, subagents: Subagents) -> Self {
        self.subagents = subagents;
        self.explicit.subagents = true;
        self
    }

    /// The opening and closing markers of blocks that request 1 withholds from user messages. They
    /// replace the default, which is agents' common tags, such as `system-reminder`.
    pub fn with_context_markers<S: Into<String>>(
        mut self,
        markers: impl IntoIterator<Item = (S, S)>,
    ) -> Self {
        self.context_markers.markers = markers
            .into_iter()
            .map(|(open, close)| (open.into(), close.into()))
            .collect();
        self.explicit.context_markers = true;
        self
    }

    /// The names of more elements for request 1 to withhold, such as `ide_state`. They add to the
    /// [markers](Self::with_context_markers), which stay as they are.
    pub fn with_context_tags(mut self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        let name = |tag: String| tag.trim().trim_matches(['<', '>']).to_owned();
        self.context_markers.tags = tags.into_iter().map(Into::into).map(name).collect();
        self
    }

    /// Phrases, in any letter case, that stop a bootstrap when they are in what it would withhold.
    pub fn with_plan_phrases(mut self, phrases: impl IntoIterator<Item: Into<String>>) -> Self {
        self.plan_phrases = PlanPhrases::new(phrases);
        self.explicit.plan_phrases = true;
        self
    }

    /// Sends a request again, at most twice, while its reply is dead: empty, reasoning alone, or
    /// ending in a call's raw markup. After that the caller gets an error. It is on under
    /// [`Preset::Everyday`] alone, and works under every preset.
    ///
    /// Side requests, and models outside the targets, get no second try.
    pub fn with_retry_dead(mut self, is_on: bool) -> Self {
        self.retry_dead = Some(is_on);
        self
    }

    /// Discards the reply to a bootstrap request unless it has calls and they all just look, and sends
    /// the request again with the caller's rules and tools. It is on under [`Preset::Everyday`] alone.
    pub fn with_redo_first_answer(mut self, is_on: bool) -> Self {
        self.redo_first_answer = Some(is_on);
        self
    }

    /// The effort of every request to a targeted model, under every preset. Side requests keep their
    /// own. By default the caller's stays.
    pub fn with_effort(mut self, effort: Effort) -> Self {
        self.effort = Some(effort);
        self
    }

    /// [`Preset::Native`], for conversations that may have begun under this policy. Their model has seen
    /// Minimal's tools, so its calls to those are still translated.
    pub fn switched_off(mut self) -> Self {
        self.is_switched_off |= self.preset != Preset::Native;
        self.with_preset(Preset::Native)
    }

    /// The effort that [`with_effort`](Self::with_effort) has set.
    pub fn effort(&self) -> Option<Effort> {
        self.effort
    }

    /// The preset that the options start from.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// Whether the caller's prompt stays withheld for the whole conversation.
    #[cfg_attr(not(feature = "agent"), allow(dead_code))]
    pub(crate) fn never_gives_prompt_back(&self) -> bool {
        self.later_prompt() == LaterPrompt::Withheld || self.promote_on() == PromoteOn::Never
    }

    fn persona(&self) -> &str {
        self.persona
            .as_ref()
            .map_or(minimal::PERSONA, |persona| &persona.0)
    }

    fn later_prompt(&self) -> LaterPrompt {
        self.later_prompt.unwrap_or(self.preset.later_prompt())
    }

    fn promote_on(&self) -> PromoteOn {
        self.promote_on.unwrap_or(self.preset.promote_on())
    }
}
