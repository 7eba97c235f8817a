//! The report as one page, with no scripts and nothing to fetch.

use super::{
    chart::{self, Bar, Chart},
    summary::{Cell, Summary},
    wording::{self, visible},
};
use crate::results::{Outcome, Trial};

const STYLE: &str = include_str!("page.css");

pub(super) fn page(summary: &Summary) -> String {
    let note = each(&summary.note, |note| element("p", "note", note));
    let heading = wording::heading(summary).replace(" x ", " × ");
    let verdicts = each(&summary.comparisons, |comparison| {
        let verdict = &comparison.verdict;
        let caveat = each(&verdict.caveat, |caveat| element("p", "caveat", caveat));
        element("p", "verdict", &verdict.sentence) + &caveat
    });
    let (table, grid) = (table(summary), grid(summary));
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
{verdicts}<div class="figures">
{table}<div class="charts">
{charts}</div>
</div>
<ul>
{remarks}</ul>
<h2>Tasks</h2>
<p class="legend"><b class="pass">✓</b> pass <b class="fail">✕</b> fail <b class="apart">!</b> counted apart</p>
{grid}</body>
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

fn grid(summary: &Summary) -> String {
    let tasks = summary.tasks.iter();
    let rows = tasks.map(|task| (&task.name, each(&task.arms, cell)));
    by_arm("grid", summary, rows)
}

fn cell(cell: &Cell) -> String {
    if cell.0.is_empty() {
        return "<td><span>not run</span></td>".into();
    }
    let (score, marks) = (cell.score(), each(&cell.0, mark));
    let (passes, counted) = (score.passes, score.counted);
    format!("<td><span>{passes}/{counted}</span> {marks}</td>")
}

fn mark(trial: &Trial) -> String {
    let (class, sign) = match trial.outcome {
        Outcome::Pass => ("pass", '✓'),
        Outcome::Fail => ("fail", '✕'),
        _ => ("apart", '!'),
    };
    let detail = each(&trial.detail, |detail| format!(" ({})", escaped(detail)));
    let (number, outcome) = (trial.number, trial.outcome.as_str());
    format!("<b class=\"{class}\" title=\"Trial {number}: {outcome}{detail}\">{sign}</b>")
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
