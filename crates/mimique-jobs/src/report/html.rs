//! Text and numbers as the page shows them.

/// `text`, made safe between tags and in quoted attributes.
pub(super) fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&#39;"),
            c if c.is_control() && !c.is_whitespace() => safe.push(char::REPLACEMENT_CHARACTER),
            c => safe.push(c),
        }
    }
    safe
}

/// A distance in millimetres, or a dash if it is unknown.
pub(super) fn mm(meters: f32) -> String {
    match meters * 1000.0 {
        mm if !mm.is_finite() => "–".to_owned(),
        mm @ ..0.0995 => format!("{mm:.3} mm"),
        mm @ ..9.995 => format!("{mm:.2} mm"),
        mm => format!("{mm:.1} mm"),
    }
}

/// A number with its thousands set off.
pub(super) fn count(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// The value that this `share` of the finite `values` doesn't exceed. NaN if there are none.
pub(super) fn percentile(values: &[f32], share: f64) -> f32 {
    let finite = values.iter().copied().filter(|value| value.is_finite());
    mimique_core::quantile(finite, share).unwrap_or(f32::NAN)
}

/// Round numbers from zero, at most `most` steps apart, of which the last is at least `reach`.
pub(super) fn ticks(reach: f64, most: usize) -> Vec<f64> {
    let reach = if reach.is_finite() { reach.max(1e-3) } else { 1.0 };
    let least = reach / most as f64;
    let decade = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade);
    let step = steps.find(|&step| step >= least).unwrap_or(10.0 * decade);
    let tick = |index: usize| (index as f64 * step * 1e9).round() / 1e9;
    (0..=(reach / step).ceil() as usize).map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_round_and_short() {
        assert_eq!(ticks(0.27, 4), [0.0, 0.1, 0.2, 0.3]);
        assert_eq!(ticks(134.0, 4), [0.0, 50.0, 100.0, 150.0]);
        assert_eq!(ticks(f64::NAN, 2), [0.0, 0.5, 1.0]);
        assert_eq!([0, 999, 40_000, 1_002_003].map(count), ["0", "999", "40,000", "1,002,003"]);
        assert_eq!(
            [2e-5, 0.00025, 0.0123, f32::NAN].map(mm),
            ["0.020 mm", "0.25 mm", "12.3 mm", "–"]
        );
        assert_eq!(percentile(&[3.0, f32::NAN, 1.0, 2.0], 0.5), 2.0);
    }
}
