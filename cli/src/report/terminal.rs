//! The report as plain text.

use unicode_width::UnicodeWidthStr;

use super::{
    chart::{self, Bar, Chart},
    summary::Summary,
    wording::{self, visible},
};

/// Odd, so that one column is the middle.
const AXIS: usize = 33;

pub(super) fn text(summary: &Summary) -> String {
    let mut blocks = vec![Vec::from_iter(summary.note.clone())];
    for comparison in &summary.comparisons {
        let verdict = &comparison.verdict;
        let lines = [&verdict.sentence].into_iter().chain(&verdict.caveat);
        blocks.push(lines.cloned().collect());
    }
    blocks.push(
        wording::origin(summary)
            .into_iter()
            .chain(table(summary))
            .collect(),
    );
    blocks.extend(chart::charts(summary).iter().map(drawn));
    blocks.push(wording::remarks(summary));

    let blocks = blocks.iter().filter(|lines| !lines.is_empty());
    let shown = blocks.map(|lines| lines.iter().map(|line| visible(line) + "\n").collect());
    shown.collect::<Vec<String>>().join("\n")
}

fn width(text: &str) -> usize {
    visible(text).width()
}

/// The spaces that bring a text to this many columns.
fn padding(text: &str, columns: usize) -> String {
    " ".repeat(columns - width(text))
}

fn table(summary: &Summary) -> Vec<String> {
    let mut rows = wording::table(summary);
    rows[0][0] = wording::heading(summary);
    let widest = |column: usize| rows.iter().map(|row| width(&row[column])).max();
    let widths: Vec<_> = (0..rows[0].len()).filter_map(widest).collect();
    let line = |row: &Vec<String>| {
        let mut line = format!("{}{}", row[0], padding(&row[0], widths[0]));
        for (cell, columns) in row.iter().zip(&widths).skip(1) {
            line += &format!("   {}{cell}", padding(cell, *columns));
        }
        line
    };
    rows.iter().map(line).collect()
}

fn drawn(chart: &Chart) -> Vec<String> {
    let names = chart.bars.iter().map(|bar| width(&bar.arm));
    let names = names.max().unwrap_or(0);
    let mut lines = vec![chart.title.clone()];
    for bar in &chart.bars {
        let Bar { arm, figures, .. } = bar;
        let gap = padding(arm, names);
        lines.push(format!("  {arm}{gap}  {}  {figures}", track(bar)));
    }
    let ([left, middle, right], side) = (&chart.ticks, AXIS / 2 - 1);
    let gap = padding("", names);
    lines.push(format!("  {gap}  {left:<side$}{middle:^3}{right:>side$}"));
    lines
}

fn track(bar: &Bar) -> String {
    let middle = AXIS / 2;
    let column = |place: f64| (place * (AXIS - 1) as f64).round() as usize;
    let mut track = ['·'; AXIS];
    track[middle] = '│';
    if let Some([low, high]) = bar.span {
        let (mut start, mut end) = (column(low), column(high));
        // Rounding must not make an interval touch the middle that it leaves out.
        if low > 0.5 {
            (start, end) = (start.max(middle + 1), end.max(middle + 1));
        } else if high < 0.5 {
            (start, end) = (start.min(middle - 1), end.min(middle - 1));
        }
        track[start..=end].fill('─');
        (track[start], track[end]) = ('├', '┤');
        if (start..=end).contains(&middle) {
            track[middle] = '┼';
        }
        track[column(bar.point).max(start).min(end)] = '●';
    } else {
        track[column(bar.point)] = '●';
    }
    track.iter().collect()
}
