//! Which of OpenRouter's hosts a comparison stays on.

use std::{cell::RefCell, collections::HashMap};

use dsh_mimic::Provider;

use super::Arm;
use crate::{proxy::FIRST_HOST, results::Trial, settings::Settings};

/// By model, the host of the first trial that counted, if its replies named one.
#[derive(Default)]
pub(super) struct Hosts(RefCell<HashMap<String, Option<String>>>);

impl Hosts {
    pub(super) fn learn(&self, arm: &Arm, trial: &Trial) {
        if trial.outcome.counts() && needs_host(arm) {
            let mut hosts = self.0.borrow_mut();
            let host = hosts.entry(arm.model.name().into()).or_default();
            *host = host.take().or(trial.served_by.first().cloned());
        }
    }

    /// Until then trials run one at a time, since each could land on another host.
    pub(super) fn are_settled(&self, arms: &[Arm]) -> bool {
        let is_settled = |arm: &Arm| self.0.borrow().contains_key(arm.model.name());
        arms.iter().filter(|arm| needs_host(arm)).all(is_settled)
    }

    /// For the arm's next trial.
    pub(super) fn settings_of(&self, arm: &Arm) -> Settings {
        let mut settings = arm.settings.clone();
        if needs_host(arm) {
            let known = self.0.borrow().get(arm.model.name()).cloned().flatten();
            settings.chosen.openrouter_host = Some(known.unwrap_or(FIRST_HOST.into()));
        }
        settings
    }
}

fn needs_host(Arm { settings, .. }: &Arm) -> bool {
    settings.endpoint.provider() == Provider::OpenRouter
        && settings
            .openrouter_host()
            .is_none_or(|host| host == FIRST_HOST)
}
