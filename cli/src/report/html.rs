//! The report as one page, with no scripts and nothing to fetch.

use std::path::Path;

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
    let note = each(&summary.note, |note| element("p", "note", note));
    let heading = wording::heading(summary).replace(" x ", " × ");
    let verdicts = each(&summary.comparisons, |comparison| {
        let verdict = &comparison.verdict;
        let caveat = each(&verdict.caveat, |caveat| element("p", "caveat", caveat));
        element("p", "verdict", &verdict.sentence) + &caveat
    });
    let origin = each(wording::origin(summary), |it| element("p", "origin", &it));
    let (table, (grid, attempts)) = (table(summary), grid(summary, file));
    let charts = each(&chart::charts(summary), figure);
    let remarks = each(&wording::remarks(summary), |it| element("li", "remark", it));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>dsh-mimic report</title>
<style>
{STYLE}</style>
</head>
<body>
{note}<h1>dsh-mimic report <small>{heading}</small></h1>
{origin}{verdicts}<div class="figures">
{table}<div class="charts">
{charts}</div>
</div>
<ul>
{remarks}</ul>
<h2 id="tasks">Tasks</h2>
<p class="legend"><b class="pass">✓</b> pass <b class="fail">✕</b> fail <b class="apart">!</b> counted apart or discarded. Each leads to its agent's log and changes.</p>
{grid}{attempts}</body>
</html>
"#
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, markup: impl FnMut(T) -> String) -> String {
    items.into_iter().map(markup).collect()
}

/// Safe between tags, and in an attribute within double quotes.
fn escaped(text: &str) -> String {
    visible(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn element(tag: &str, class: &str, text: &str) -> String {
    format!("<{tag} class=\"{class}\">{}</{tag}>\n", escaped(text))
}

/// A column for each arm. A row is its label and the markup of its cells.
fn by_arm<'a>(
    class: &str,
    summary: &Summary,
    rows: impl Iterator<Item = (&'a String, String)>,
) -> String {
    let names = each(&summary.arms, |arm| {
        format!("<th scope=\"col\">{}</th>", escaped(&arm.name))
    });
    let rows = each(rows, |(label, cells)| {
        let label = escaped(label);
        format!("<tr><th scope=\"row\">{label}</th>{cells}</tr>\n")
    });
    format!(
        "<div class=\"{class}\"><table>\n<thead><tr><td></td>{names}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table></div>\n"
    )
}

fn table(summary: &Summary) -> String {
    let rows = wording::table(summary);
    let cells = |figures: &[String]| each(figures, |it| format!("<td>{}</td>", escaped(it)));
    let rows = rows[1..].iter().map(|row| (&row[0], cells(&row[1..])));
    by_arm("totals", summary, rows)
}

/// The grid of marks, and the sections that they lead to.
fn grid(summary: &Summary, page: &Path) -> (String, String) {
    let mut sections = Vec::new();
    let mut cell = |cell: &Cell| {
        if cell.trials.is_empty() {
            return "<td><span>not run</span></td>".into();
        }
        let marks = each(&cell.trials, |trial| {
            let earlier = cell.discarded.iter().filter(|it| it.number == trial.number);
            let attempts = earlier.map(|it| (it, ", discarded")).chain([(trial, "")]);
            each(attempts, |(attempt, fate)| {
                let (id, title) = (
                    format!("attempt-{}", sections.len() + 1),
                    title(attempt, fate),
                );
                sections.push(section(attempt, &id, &title, page));
                mark(attempt.outcome, &id, &title)
            })
        });
        let score = cell.score();
        format!(
            "<td><span>{}/{}</span> {marks}</td>",
            score.passes, score.counted
        )
    };
    let rows = summary
        .tasks
        .iter()
        .map(|task| (&task.name, each(&task.arms, &mut cell)));
    let grid = by_arm("grid", summary, rows);
    (grid, sections.concat())
}

fn title(attempt: &Trial, fate: &str) -> String {
    let detail = each(&attempt.detail, |detail| format!(" ({detail})"));
    format!(
        "Trial {}{fate}: {}{detail}",
        attempt.number,
        attempt.outcome.as_str()
    )
}

fn mark(outcome: Outcome, id: &str, title: &str) -> String {
    let (class, sign) = match outcome {
        Outcome::Pass => ("pass", '✓'),
        Outcome::Fail => ("fail", '✕'),
        _ => ("apart", '!'),
    };
    format!(
        "<a href=\"#{id}\"><b class=\"{class}\" title=\"{}\">{sign}</b></a>",
        escaped(title)
    )
}

/// It shows only while the page's address names it.
fn section(attempt: &Trial, id: &str, title: &str, page: &Path) -> String {
    let heading = escaped(&format!("{}, {}. {title}", attempt.task, attempt.arm));
    let changes = shown_file(
        "What the agent changed",
        attempt.changes().as_deref(),
        true,
        page,
    );
    let log = shown_file(
        "The agent's log",
        attempt.agents_log().as_deref(),
        false,
        page,
    );
    format!(
        "<section id=\"{id}\">\n<h2>{heading} <a href=\"#tasks\">Back to the tasks</a></h2>\n{changes}{log}</section>\n"
    )
}

fn shown_file(heading: &str, file: Option<&Path>, is_diff: bool, page: &Path) -> String {
    let Some((file, text)) = file.and_then(|file| Some((file, trial_files::excerpt(file).ok()?)))
    else {
        return format!("<h3>{heading}</h3>\n<p class=\"absent\">Not recorded.</p>\n");
    };
    let link = each(trial_files::address(file, page), |address| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        format!(" <a href=\"{}\">{}</a>", escaped(&address), escaped(&name))
    });
    if text.is_empty() {
        return format!("<h3>{heading}{link}</h3>\n<p class=\"absent\">Nothing.</p>\n");
    }
    let lines = each(text.lines(), |line| {
        let shown = Vec::from_iter(line.split('\t').map(escaped)).join("\t");
        match line.chars().next() {
            Some('+') if is_diff && !line.starts_with("+++ ") => format!("<ins>{shown}</ins>\n"),
            Some('-') if is_diff && !line.starts_with("--- ") => format!("<del>{shown}</del>\n"),
            _ => shown + "\n",
        }
    });
    format!("<h3>{heading}{link}</h3>\n<pre>\n{lines}</pre>\n")
}

fn figure(chart: &Chart) -> String {
    let (title, bars) = (escaped(&chart.title), each(&chart.bars, bar));
    let ticks = each(&chart.ticks, |tick| element("span", "tick", tick));
    format!(
        "<figure>\n<figcaption>{title}</figcaption>\n{bars}<div class=\"axis\">{ticks}</div>\n</figure>\n"
    )
}

fn bar(bar: &Bar) -> String {
    let label = element("strong", "arm", &bar.arm) + &element("span", "value", &bar.figures);
    let span = each(bar.span, |[low, high]| {
        let (left, width) = (low * 100.0, (high - low) * 100.0);
        format!("<i class=\"span\" style=\"left:{left:.2}%;width:{width:.2}%\"></i>")
    });
    let point = bar.point * 100.0;
    format!(
        "<p class=\"label\">{label}</p>\n<div class=\"track\">{span}<i class=\"point\" style=\"left:{point:.2}%\"></i></div>\n"
    )
}
