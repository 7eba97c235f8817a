//! Presets, surfaces and targets, and the pure decision for one request.

mod decide;
mod decision;
pub(crate) mod minimal;
mod targets;

pub(crate) use decide::Plan;
pub(crate) use decision::Findings;
pub use decision::{Action, Decision, Reason, Withheld};
use targets::Targets;

use crate::{Provider, SettingError, names::named, route::Route};

/// A named set of options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// The caller's tools return in request 2. Its system prompt stays withheld.
    #[default]
    Mimic,
    /// Nothing is touched.
    Native,
}

named!(Preset, "preset", { Mimic => "mimic", Native => "native" });

/// Which requests to rewrite, and how.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    preset: Preset,
    targets: Targets,
    any_catalog: bool,
}

impl Policy {
    /// A preset with none of its options overridden.
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            ..Self::default()
        }
    }

    /// The models to rewrite for: globs over `provider/model` or a bare model, in any letter case.
    ///
    /// # Errors
    ///
    /// A pattern is no glob.
    pub fn with_targets<S: AsRef<str>>(
        mut self,
        patterns: impl IntoIterator<Item = S>,
    ) -> Result<Self, SettingError> {
        self.targets = Targets::new(patterns)?;
        Ok(self)
    }

    /// Bootstraps whatever the catalog, for a caller that answers the Minimal tools itself.
    pub fn with_any_catalog(mut self, any_catalog: bool) -> Self {
        self.any_catalog = any_catalog;
        self
    }

    /// Whether this model, at this provider, is among the targets.
    pub fn is_target(&self, provider: Provider, model: &str) -> bool {
        self.targets.contains(Route { provider, model })
    }
}
