//! The report as one page, with no scripts and nothing to fetch.

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    cell::Cell,
    chart::{self, Bar, Chart},
    summary::Summary,
    trial_files,
    wording::{self, visible},
};
use crate::results::{Outcome, Trial};

const STYLE: &str = include_str!("page.css");

/// `file` is where the page will be.
pub(super) fn page(summary: &Summary, file: &Path) -> String {
    let (grid, attempts) = grid(summary, file);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "dsh-mimic report" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                @if let Some(note) = &summary.note { p.note { (visible(note)) } }
                h1 { "dsh-mimic report " small { (wording::heading(summary).replace(" x ", " × ")) } }
                @if let Some(origin) = wording::origin(summary) { p.origin { (origin) } }
                @for comparison in &summary.comparisons {
                    p.verdict { (comparison.verdict.sentence) }
                    @if let Some(caveat) = &comparison.verdict.caveat { p.caveat { (caveat) } }
                }
                div.figures {
                    (table(summary))
                    div.charts { @for chart in &chart::charts(summary) { (figure(chart)) } }
                }
                ul { @for remark in wording::remarks(summary) { li.remark { (visible(&remark)) } } }
                h2 #tasks { "Tasks" }
                p.legend {
                    b.pass { "✓" } " pass " b.fail { "✕" } " fail " b.apart { "!" }
                    " counted apart or discarded. Each leads to its agent's log and changes."
                }
                (grid)
                @for attempt in attempts { (attempt) }
            }
        }
    };
    // No text anywhere on the page may turn its line around.
    spelled_out(&page.into_string()) + "\n"
}

/// Lines and tabs stay.
fn spelled_out(text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(visible)).join("\t");
    Vec::from_iter(text.lines().map(line)).join("\n")
}

/// A column for each arm. A row is its label and its cells.
fn by_arm<'a>(
    class: &str,
    summary: &Summary,
    rows: impl Iterator<Item = (&'a String, Markup)>,
) -> Markup {
    html! {
        div class=(class) { table {
            thead { tr { td {} @for arm in &summary.arms { th scope="col" { (visible(&arm.name)) } } } }
            tbody { @for (label, cells) in rows { tr { th scope="row" { (visible(label)) } (cells) } "\n" } }
        } }
    }
}

fn table(summary: &Summary) -> Markup {
    let rows = wording::table(summary);
    let cells = |figures: &[String]| html! { @for figure in figures { td { (figure) } } };
    let rows = rows[1..].iter().map(|row| (&row[0], cells(&row[1..])));
    by_arm("totals", summary, rows)
}

/// The grid of marks, and the sections that they lead to.
fn grid(summary: &Summary, page: &Path) -> (Markup, Vec<Markup>) {
    let mut sections = Vec::new();
    let mut cell = |cell: &Cell| {
        if cell.trials.is_empty() {
            return html! { td { span { "not run" } } };
        }
        let mut marks = Vec::new();
        for trial in &cell.trials {
            let earlier = cell.discarded.iter().filter(|it| it.number == trial.number);
            for (attempt, fate) in earlier.map(|it| (it, ", discarded")).chain([(trial, "")]) {
                let id = format!("attempt-{}", sections.len() + 1);
                let title = title(attempt, fate);
                sections.push(section(attempt, &id, &title, page));
                marks.push(mark(attempt.outcome, &id, &title));
            }
        }
        let score = cell.score();
        html! { td { span { (score.passes) "/" (score.counted) } " " @for mark in marks { (mark) } } }
    };
    let rows = summary
        .tasks
        .iter()
        .map(|task| (&task.name, html! { @for arm in &task.arms { (cell(arm)) } }));
    let grid = by_arm("grid", summary, rows);
    (grid, sections)
}

fn title(attempt: &Trial, fate: &str) -> String {
    let (number, outcome) = (attempt.number, attempt.outcome.as_str());
    match &attempt.detail {
        Some(detail) => format!("Trial {number}{fate}: {outcome} ({})", visible(detail)),
        None => format!("Trial {number}{fate}: {outcome}"),
    }
}

fn mark(outcome: Outcome, id: &str, title: &str) -> Markup {
    let (class, sign) = match outcome {
        Outcome::Pass => ("pass", '✓'),
        Outcome::Fail => ("fail", '✕'),
        _ => ("apart", '!'),
    };
    html! { a href={ "#" (id) } { b class=(class) title=(title) { (sign) } } }
}

/// It shows only while the page's address names it.
fn section(attempt: &Trial, id: &str, title: &str, page: &Path) -> Markup {
    html! {
        section id=(id) {
            h2 { (attempt.task) ", " (attempt.arm) ". " (title) " " a href="#tasks" { "Back to the tasks" } }
            (shown_file("What the agent changed", attempt.changes().as_deref(), true, page))
            (shown_file("The agent's log", attempt.agents_log().as_deref(), false, page))
        }
    }
}

fn shown_file(heading: &str, file: Option<&Path>, is_diff: bool, page: &Path) -> Markup {
    let Some((file, text)) = file.and_then(|file| Some((file, trial_files::excerpt(file).ok()?)))
    else {
        return html! { h3 { (heading) } p.absent { "Not recorded." } };
    };
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let line = |line: &str| match line.chars().next() {
        Some('+') if is_diff && !line.starts_with("+++ ") => html! { ins { (line) } },
        Some('-') if is_diff && !line.starts_with("--- ") => html! { del { (line) } },
        _ => html! { (line) },
    };
    html! {
        h3 {
            (heading)
            @if let Some(address) = trial_files::address(file, page) { " " a href=(address) { (name) } }
        }
        @if text.is_empty() {
            p.absent { "Nothing." }
        } @else {
            pre { "\n" @for each in text.lines() { (line(each)) "\n" } }
        }
    }
}

fn figure(chart: &Chart) -> Markup {
    html! {
        figure {
            figcaption { (chart.title) }
            @for each in &chart.bars { (bar(each)) }
            div.axis { @for tick in &chart.ticks { span.tick { (tick) } } }
        }
    }
}

fn bar(bar: &Bar) -> Markup {
    let percent = |fraction: f64| format!("{:.2}%", fraction * 100.0);
    html! {
        p.label { strong.arm { (bar.arm) } " " span.value { (bar.figures) } }
        div.track {
            @if let Some([low, high]) = bar.span {
                i.span style={ "left:" (percent(low)) ";width:" (percent(high - low)) } {}
            }
            i.point style={ "left:" (percent(bar.point)) } {}
        }
    }
}
