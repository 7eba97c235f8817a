//! What a proxy is doing, for a status bar.

use std::{collections::BTreeMap, fmt};

use dsh_mimic::{Action, Decision, Policy, Reason, Stage, trajectory::UsageRecord};
use serde::Serialize;

use super::Counts;
use crate::exactness;

pub(crate) const STATUS_PATH: &str = "/dsh-mimic/status";

/// Serialized, it is what `status --json` prints. `Display` gives the line.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status<'a> {
    preset: &'static str,
    stage: Option<Stage>,
    /// Why the latest request passed untouched.
    untouched: Option<Reason>,
    effort: Option<&'a str>,
    exact: Option<bool>,
    unknown_tags: &'a [String],
    cache_hit_rate: Option<f64>,
    tokens: UsageRecord,
    second_tries: &'a BTreeMap<&'static str, u64>,
    #[serde(skip)]
    bootstrap: Option<&'a Decision>,
}

impl<'a> Status<'a> {
    pub(super) fn new(policy: &Policy, counts: &'a Counts) -> Self {
        let (latest, bootstrap) = (counts.latest.as_ref(), counts.bootstrap.as_ref());
        let passed = latest.filter(|it| it.action() == Action::Pass);
        // It is the caller's own text, unless the settings have replaced it.
        let is_word = |text: &&str| text.len() <= 16 && text.chars().all(char::is_alphanumeric);
        let effort = match latest {
            Some(latest) => latest.effort().filter(is_word),
            None => policy.effort().map(|effort| effort.as_str()),
        };
        Self {
            preset: policy.preset().as_str(),
            stage: latest.and_then(Decision::stage),
            untouched: passed.map(Decision::reason),
            effort,
            exact: bootstrap.map(Decision::looks_exact),
            unknown_tags: bootstrap.map_or(&[], Decision::unknown_tags),
            cache_hit_rate: counts.usage.cache_hit_rate(),
            tokens: counts.usage.into(),
            second_tries: &counts.second_tries,
            bootstrap,
        }
    }
}

impl fmt::Display for Status<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = vec![format!("dsh-mimic {}", self.preset)];
        if let Some(reason) = self.untouched {
            parts.push(format!("untouched: {reason}"));
        } else {
            parts.push(self.stage.map_or("ready".into(), |stage| stage.to_string()));
            parts.extend(self.stage.and(self.bootstrap).map(exactness::label));
        }
        parts.extend(self.effort.map(|effort| format!("effort {effort}")));
        let cache = self.cache_hit_rate;
        parts.extend(cache.map(|rate| format!("cache {:.0}%", 100.0 * rate)));
        match self.second_tries.values().sum::<u64>() {
            0 => {}
            1 => parts.push("1 second try".into()),
            tries => parts.push(format!("{tries} second tries")),
        }
        f.write_str(&parts.join(" · "))
    }
}
