//! One side of a comparison.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use dsh_mimic::{Preset, Provider};
use serde_json::{Map, Value, json};

use super::Flags;
use crate::{
    launch::Model,
    prices::Tariff,
    results::{
        self, Traffic,
        plan::{KnownBy, Plan, PlannedArm},
    },
    settings::{Overrides, Settings},
};

pub(super) struct Arm {
    pub(super) stored: PlannedArm,
    pub(super) settings: Settings,
    pub(super) model: Model,
}

impl Arm {
    pub(super) fn load_all(config: Option<&Path>, flags: &Flags, out: &Path) -> Result<Vec<Self>> {
        let (mut arms, earlier) = (Vec::<Self>::new(), Plan::stored_in(out)?);
        let recorded = earlier.as_ref().map_or(&[][..], |plan| &plan.arms);
        for given in &flags.arms {
            let arm = Self::load(given.trim(), config, flags, recorded)
                .with_context(|| format!("the arm `{given}`"))?;
            // Names become folders, on systems that may ignore letter case.
            let is_taken = arms
                .iter()
                .any(|other| other.name().eq_ignore_ascii_case(arm.name()));
            ensure!(
                !is_taken,
                "two arms are named `{}`; give one a settings file with another name",
                arm.name()
            );
            ensure!(
                flags.budget.is_none() || arm.has_costs(),
                "--budget needs a price, and none is known for `{}`; give it in the setting `prices`",
                arm.model.name()
            );
            arms.push(arm);
        }
        ensure!(
            arms.len() > 1,
            "a comparison needs two arms, as in --preset mimic,native"
        );
        Ok(arms)
    }

    fn load(
        given: &str,
        config: Option<&Path>,
        flags: &Flags,
        recorded: &[PlannedArm],
    ) -> Result<Self> {
        let (file, overrides) = (Path::new(given), flags.overrides.clone());
        let (name, mut settings) = match given.parse::<Preset>() {
            Ok(preset) => {
                let overrides = Overrides {
                    preset: Some(preset),
                    ..overrides
                };
                (preset.to_string(), Settings::load(config, overrides)?)
            }
            Err(_) if file.is_file() => {
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                (name.into(), Settings::load_arm(config, file, overrides)?)
            }
            Err(no_preset) => bail!("there is no such settings file, and {no_preset}"),
        };
        ensure!(settings.chosen.preset.is_some(), "it sets no `preset`");
        let recorded = recorded.iter().find(|arm| arm.it.name == name);
        // Before the model becomes a target, which is no choice of the user's.
        let known_by = KnownBy::Settings(chosen_settings(&settings)?);
        let model = flags
            .model
            .choose(&mut settings, recorded.map(|arm| &*arm.it.model))?;
        let it = results::Arm {
            name,
            model: model.name().into(),
            effort: settings.policy.effort(),
        };
        Ok(Self {
            stored: PlannedArm { it, known_by },
            settings,
            model,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.stored.it.name
    }

    pub(super) fn should_bootstrap(&self) -> bool {
        self.settings.policy.preset() != Preset::Native
    }

    pub(super) fn tariff(&self) -> Tariff {
        self.settings.prices().tariff(self.model.name())
    }

    /// OpenRouter's replies say what they cost.
    pub(super) fn has_costs(&self) -> bool {
        self.tariff().is_known() || self.settings.endpoint.provider() == Provider::OpenRouter
    }

    pub(super) fn cost(&self, traffic: &Traffic) -> f64 {
        let tariff = self.tariff();
        traffic.charges.iter().map(|it| tariff.dollars(it)).sum()
    }
}

/// The upstream's address is left out, so that a run can go on once that is put right.
fn chosen_settings(settings: &Settings) -> Result<Map<String, Value>> {
    let mut chosen: Map<_, _> = serde_json::from_value(json!(settings.policy))?;
    chosen.insert("provider".into(), json!(settings.endpoint.provider()));
    if let Some(host) = settings.openrouter_host() {
        chosen.insert("openrouter_host".into(), host.into());
    }
    Ok(chosen)
}
