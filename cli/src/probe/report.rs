//! A probe's results, as a drawing and as data.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use dsh_mimic::{Preset, trajectory::UsageRecord};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{class::Class, statistics::Proportion};

const CAVEAT: &str = "This measures reasoning style, not quality.";
const SCALE_WIDTH: usize = 40;

/// The trials of a probe so far.
///
/// `Display` draws the intervals. Through serde it gives the fields of `dsh-mimic probe --json`.
#[derive(Clone, Debug)]
pub(super) struct ProbeReport {
    pub(super) arms: Vec<ProbeArm>,
}

#[derive(Clone, Debug)]
pub(super) struct ProbeArm {
    preset: Preset,
    pub(super) classes: BTreeMap<Class, u64>,
    pub(super) failures: BTreeMap<String, u64>,
    pub(super) tokens: UsageRecord,
    pub(super) served_by: BTreeSet<String>,
}

impl ProbeArm {
    pub(super) fn new(preset: Preset) -> Self {
        Self {
            preset,
            classes: Class::all().map(|class| (class, 0)).collect(),
            failures: BTreeMap::new(),
            tokens: UsageRecord::default(),
            served_by: BTreeSet::new(),
        }
    }

    fn we(&self) -> Proportion {
        Proportion {
            hits: self.classes[&Class::WE],
            trials: self.classes.values().sum(),
        }
    }

    fn failed(&self) -> u64 {
        self.failures.values().sum()
    }
}

impl ProbeReport {
    /// The trials that gave a reply to classify.
    pub(super) fn classified(&self) -> u64 {
        self.arms.iter().map(|arm| arm.we().trials).sum()
    }

    /// Each arm against the last, which is the baseline.
    fn comparisons(&self) -> impl Iterator<Item = (Preset, Preset, Option<f64>)> {
        self.arms
            .split_last()
            .into_iter()
            .flat_map(|(baseline, others)| {
                others
                    .iter()
                    .map(|arm| (arm.preset, baseline.preset, arm.we().fisher(baseline.we())))
            })
    }
}

impl Serialize for ProbeReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let arms = self.arms.iter().map(|arm| {
            json!({
                "preset": arm.preset, "classified": arm.we().trials, "classes": arm.classes,
                "weShare": arm.we().fraction(), "weInterval": arm.we().wilson(),
                "failed": arm.failed(), "failures": arm.failures, "tokens": arm.tokens,
                "servedBy": arm.served_by,
            })
        });
        let comparisons = self.comparisons().map(
            |(preset, baseline, p)| json!({"preset": preset, "baseline": baseline, "fisherP": p}),
        );
        json!({"note": CAVEAT, "arms": arms.collect::<Vec<_>>(), "comparisons": comparisons.collect::<Vec<_>>()}).serialize(serializer)
    }
}

impl fmt::Display for ProbeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for arm in &self.arms {
            let classes: Vec<_> = Class::all()
                .map(|class| format!("{} {}", class.0, arm.classes[&class]))
                .collect();
            writeln!(
                f,
                "{}: {} classified, {} failed",
                arm.preset,
                arm.we().trials,
                arm.failed()
            )?;
            writeln!(
                f,
                "  classes: {}\n  tokens: {}",
                classes.join(", "),
                arm.tokens
            )?;
            for host in &arm.served_by {
                writeln!(f, "  host: {}", host.replace(char::is_control, " "))?;
            }
            for (cause, count) in &arm.failures {
                writeln!(
                    f,
                    "  failed {count}x: {}",
                    cause.replace(char::is_control, " ")
                )?;
            }
        }
        writeln!(f, "\nShare of `we`, with its 95% Wilson interval")?;
        writeln!(f, "{:15}0%{:>width$}", "", "100%", width = SCALE_WIDTH - 1)?;
        for arm in &self.arms {
            let Some((share, [low, high])) = arm.we().fraction().zip(arm.we().wilson()) else {
                writeln!(f, "{:15}no trial to go by", arm.preset)?;
                continue;
            };
            let [share_percent, low_percent, high_percent] =
                [share, low, high].map(|fraction| fraction * 100.0);
            let bar = draw(low, share, high);
            writeln!(
                f,
                "{:15}{bar} {share_percent:5.1}% ({low_percent:.1} to {high_percent:.1})",
                arm.preset
            )?;
        }
        for (preset, baseline, p) in self.comparisons() {
            match p {
                Some(p) if p < 1e-6 => writeln!(
                    f,
                    "{preset} against {baseline}: Fisher's two-sided p < 0.000001"
                )?,
                Some(p) => writeln!(
                    f,
                    "{preset} against {baseline}: Fisher's two-sided p = {p:.6}"
                )?,
                None => {}
            }
        }
        writeln!(f, "\n{CAVEAT}")
    }
}

fn draw(low: f64, share: f64, high: f64) -> String {
    let [low, share, high] =
        [low, share, high].map(|fraction| (fraction * SCALE_WIDTH as f64).round() as usize);
    let cell = |at| match at {
        _ if at == share => '●',
        _ if at == low => '├',
        _ if at == high => '┤',
        _ if (low..high).contains(&at) => '─',
        _ => '·',
    };
    (0..=SCALE_WIDTH).map(cell).collect()
}
