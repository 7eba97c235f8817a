//! Numbers, written for reading.

pub(crate) fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number as f64))
}

pub(super) fn grouped(number: f64) -> String {
    let mut digits = format!("{number:.0}");
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// A difference in pass rate, in percentage points.
pub(super) fn points(fraction: f64) -> String {
    format!("{:.1}", fraction * 100.0)
}

pub(super) fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {p:.3}")
    }
}

pub(super) fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// To the cent, or to two figures.
pub(super) fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 {
        (1.0 - amount.log10().floor()).clamp(2.0, 8.0)
    } else {
        2.0
    };
    format!("${amount:.*}", decimals as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_for_reading() {
        let numbers = [0.0, 999.4, 999.6, 123_456.0, 1_234_567.0].map(grouped);
        assert_eq!(numbers, ["0", "999", "1,000", "123,456", "1,234,567"]);
        let amounts = [0.0, 0.000_432, 0.0567, 0.83, 12.5].map(dollars);
        assert_eq!(amounts, ["$0.00", "$0.00043", "$0.057", "$0.83", "$12.50"]);
    }
}
