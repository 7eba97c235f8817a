//! Student's t distribution, for whole degrees of freedom.

use std::f64::consts::FRAC_PI_2;

/// The t that 95% of the distribution lies within. `freedom` is from 1.
pub(super) fn quantile_975(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..48 {
        let middle = f64::midpoint(low, high);
        if mass_within(middle, freedom) < 0.95 {
            low = middle;
        } else {
            high = middle;
        }
    }
    (freedom as f64).sqrt() * low.tan()
}

/// P(|T| < √freedom · tan(angle)), which is a finite series in the angle's cosine.
fn mass_within(angle: f64, freedom: usize) -> f64 {
    let (sin, cos) = angle.sin_cos();
    let is_odd = freedom % 2 == 1;
    let (mut sum, mut term) = (0.0, if is_odd { cos } else { 1.0 });
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd {
        (angle + sin * sum) / FRAC_PI_2
    } else {
        sin * sum
    }
}
