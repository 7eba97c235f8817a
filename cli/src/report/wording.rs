//! The words that the terminal and the page share.

use std::collections::BTreeSet;

use super::{
    numbers::{count, dollars, grouped, percent},
    summary::{Apart, Comparison, Summary, Totals},
};
use crate::results::FaultyTask;

const UNKNOWN: &str = "-";

/// What would move the cursor or turn the line around is spelled out.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

pub(super) fn heading(summary: &Summary) -> String {
    format!(
        "{} x {} x {}",
        count(summary.tasks.len(), "task"),
        count(summary.arms.len(), "arm"),
        count(summary.planned_trials as usize, "trial"),
    )
}

/// The agent and the date, as far as they are known.
pub(super) fn origin(summary: &Summary) -> Option<String> {
    let agent = summary.setup.agent.iter().map(|it| format!("Agent: {it}."));
    let date = summary
        .setup
        .date
        .iter()
        .map(|it| format!("Started: {it}."));
    agent
        .chain(date)
        .reduce(|agent, date| format!("{agent} {date}"))
}

/// Rows of a label and a figure for each arm. The first has the arms' names.
pub(super) fn table(summary: &Summary) -> Vec<Vec<String>> {
    let arms = &summary.arms;
    let mut rows = Vec::new();
    let mut row = |label: &str, figure: &dyn Fn(&Totals) -> Option<String>| {
        let figures = arms.iter().map(|arm| figure(arm).unwrap_or(UNKNOWN.into()));
        rows.push([label.into()].into_iter().chain(figures).collect());
    };
    row("", &|arm| Some(arm.name.clone()));
    row("Model", &|arm| Some(arm.model.clone()));
    if arms.iter().any(|arm| !arm.served_by.is_empty()) {
        row("Host", &|arm| {
            arm.served_by
                .iter()
                .cloned()
                .reduce(|a, b| format!("{a}, {b}"))
        });
    }
    row("Effort", &|arm| {
        Some(arm.effort.map_or("agent's own".into(), |it| it.to_string()))
    });
    row("Passed", &|arm| {
        Some(format!("{} of {}", arm.score.passes, arm.score.counted))
    });
    row("Pass rate", &|arm| arm.pass_rate.map(percent));
    let all_apart = arms.iter().flat_map(|arm| &arm.apart);
    let kinds: BTreeSet<_> = all_apart.map(|it| it.outcome.as_str()).collect();
    for kind in kinds {
        row(&format!("Apart: {kind}"), &|arm| {
            let apart = arm.apart.iter().find(|it| it.outcome.as_str() == kind);
            Some(apart.map_or(0, |it| it.trials).to_string())
        });
    }
    if arms.iter().any(|arm| !arm.discarded.is_empty()) {
        row("Discarded attempts", &|arm| {
            Some(
                arm.discarded
                    .iter()
                    .map(|it| it.trials)
                    .sum::<usize>()
                    .to_string(),
            )
        });
    }
    if arms.iter().any(|arm| arm.not_run > 0) {
        row("Not run yet", &|arm| Some(arm.not_run.to_string()));
    }
    let each = |total: f64, arm: &Totals| total / arm.trials_with_tokens as f64;
    row("Input tokens a trial", &|arm| {
        Some(grouped(each(arm.tokens?.0.prompt_tokens()? as f64, arm)))
    });
    row("Cache hits", &|arm| arm.cache_hit_rate.map(percent));
    row("Output tokens a trial", &|arm| {
        Some(grouped(each(
            arm.tokens?.0.completion_tokens()? as f64,
            arm,
        )))
    });
    row("Cost a trial", &|arm| Some(dollars(each(arm.cost?, arm))));
    row("Cost in all", &|arm| arm.cost.map(dollars));
    row("Time a trial", &|arm| {
        let counted = arm.score.counted;
        (counted > 0).then(|| format!("{:.1} s", arm.seconds / counted as f64))
    });
    rows
}

/// What a reader must know to weigh the figures.
pub(super) fn remarks(summary: &Summary) -> Vec<String> {
    let mut remarks = Vec::new();
    match summary.comparisons.len() {
        0 => remarks.push("There is one arm, so nothing to compare it with.".into()),
        1 => {}
        many => remarks.push(format!(
            "Each of the {many} comparisons is at 95% alone, so a false finding among them is more likely than 5%."
        )),
    }
    if summary.arms.iter().any(|arm| arm.not_run > 0) {
        remarks.push(
            "The run is unfinished. Stopping when the figures look good makes a false finding more likely."
                .into(),
        );
    }
    if summary.versions.len() > 1 {
        let versions = summary.versions.iter();
        let shares = versions.map(|(version, trials)| format!("{trials} from {version}"));
        remarks.push(format!(
            "The trials come from {} versions of dsh-mimic ({}), and a preset may behave differently in each.",
            summary.versions.len(),
            Vec::from_iter(shares).join(", ")
        ));
    }
    let has_several_hosts = |arm: &Totals| {
        let alike = summary.arms.iter().filter(|it| it.model == arm.model);
        BTreeSet::from_iter(alike.flat_map(|it| &it.served_by)).len() > 1
    };
    if summary.arms.iter().any(has_several_hosts) {
        remarks.push("More than one host served the model, so a difference may be theirs.".into());
    }
    if summary.setup.shared_home {
        remarks.push(
            "Trials of an earlier release shared one home folder, so an agent's notes may have reached later trials."
                .into(),
        );
    }
    for FaultyTask { name, why } in &summary.setup.faulty_tasks {
        let is_kept = summary.tasks.iter().any(|task| task.name == *name);
        let fate = if is_kept {
            "counted, although"
        } else {
            "left out, as"
        };
        remarks.push(format!("The task {name} is {fate} {why}."));
    }
    for Totals {
        name,
        apart,
        discarded,
        ..
    } in &summary.arms
    {
        remarks.extend(apart.iter().map(|it| {
            let trials = count(it.trials, "trial");
            format!(
                "{name} has {trials} counted apart, neither passed nor failed: {}.",
                cause(it)
            )
        }));
        remarks.extend(discarded.iter().map(|it| {
            let attempts = count(it.trials, "attempt");
            format!(
                "{name} had {attempts} discarded and tried again: {}.",
                cause(it)
            )
        }));
    }
    for comparison in &summary.comparisons {
        remarks.extend(on_pairs(comparison, summary.tasks.len()));
    }
    for remark in summary.arms.iter().flat_map(on_cost) {
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }
    remarks
}

fn cause(apart: &Apart) -> String {
    let kind = apart.outcome.as_str();
    match apart.causes.iter().max_by_key(|(_, trials)| **trials) {
        Some((cause, trials)) if *trials == apart.trials => format!("{kind} ({cause})"),
        Some((cause, trials)) => format!("{kind} ({trials} with: {cause})"),
        None => kind.into(),
    }
}

fn on_pairs(comparison: &Comparison, tasks: usize) -> Vec<String> {
    let Comparison { arm, baseline, .. } = comparison;
    let (paired, priced) = (comparison.passing.paired_tasks, comparison.cost_tasks);
    let mut remarks = Vec::new();
    if (1..tasks).contains(&paired) {
        remarks.push(format!(
            "{arm} is compared on {paired} of {tasks} tasks: the others lack a counted trial of it or of {baseline}."
        ));
    }
    if priced > 0 && comparison.cost_ratio.is_none() {
        remarks.push(format!(
            "{arm} has no cost ratio, since {baseline} cost nothing."
        ));
    } else if (1..paired).contains(&priced) {
        remarks.push(format!(
            "The cost ratio of {arm} is over the {} with tokens in both arms.",
            count(priced, "task")
        ));
    }
    remarks
}

fn on_cost(arm: &Totals) -> Vec<String> {
    let Totals { name, model, .. } = arm;
    let mut remarks = Vec::new();
    let silent = arm.score.counted - arm.trials_with_tokens;
    if silent > 0 {
        remarks.push(format!(
            "No tokens were reported for {} of {name}, which its tokens and cost leave out.",
            count(silent, "trial")
        ));
    }
    if arm.tokens.is_some() {
        remarks.push(match arm.price_source {
            Some(source) => format!("The cost of {model} is of counted trials, at {source}."),
            None => format!("No price is known for {model}; give it in the setting `prices`."),
        });
    }
    remarks
}
