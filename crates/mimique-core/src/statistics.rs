//! Summaries that outliers don't move. Each is one of the values given. NaN is passed over, and
//! there is no answer if nothing else is left.

/// The middle value, or the higher of the two.
pub fn median<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>) -> Option<T> {
    quantile(values, 0.5)
}

/// The value nearest to `share` of the way from the least to the greatest, by rank.
pub fn quantile<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>, share: f64) -> Option<T> {
    quantiles(values, [share]).map(|[value]| value)
}

/// [`quantile`] for several shares of the same values.
pub fn quantiles<T: Copy + Into<f64>, const N: usize>(
    values: impl IntoIterator<Item = T>,
    shares: [f64; N],
) -> Option<[T; N]> {
    ranked(values, shares, f64::round)
}

/// As [`quantile`], but always the lower where `share` falls between two values.
pub fn lower_quantile<T: Copy + Into<f64>>(
    values: impl IntoIterator<Item = T>,
    share: f64,
) -> Option<T> {
    ranked(values, [share], f64::floor).map(|[value]| value)
}

fn ranked<T: Copy + Into<f64>, const N: usize>(
    values: impl IntoIterator<Item = T>,
    shares: [f64; N],
    whole: fn(f64) -> f64,
) -> Option<[T; N]> {
    let wide = |value: &T| -> f64 { (*value).into() };
    let mut values: Vec<T> = values.into_iter().filter(|value| !wide(value).is_nan()).collect();
    let last = values.len().checked_sub(1)?;
    Some(shares.map(|share| {
        let rank = (whole(last as f64 * share) as usize).min(last);
        *values.select_nth_unstable_by(rank, |a, b| wide(a).total_cmp(&wide(b))).1
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_counted_without_nan() {
        let values = [4.0, f32::NAN, 1.0, 3.0, 2.0];
        assert_eq!(median(values), Some(3.0));
        assert_eq!(lower_quantile(values, 0.5), Some(2.0));
        assert_eq!(quantiles(values, [0.0, 0.3, 1.0]), Some([1.0, 2.0, 4.0]));
        assert_eq!(median([f64::NAN]), None);
    }
}
