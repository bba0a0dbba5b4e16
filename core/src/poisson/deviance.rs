//! The Poisson deviance.

use crate::Real;

/// The Poisson deviance 2 Σ (n log(n/μ) − n + μ) of pairs (count n, expected count μ).
///
/// For a good fit with several counts per bin, it is near the number of bins minus the number of fitted
/// parameters. It is infinite if a bin has counts where none are expected.
///
/// ```
/// let deviance: f64 = lbsda_core::poisson::deviance([(10.0, 10.0), (0.0, 1.5)]);
/// assert_eq!(deviance, 3.0);
/// ```
pub fn deviance<T: Real>(bins: impl IntoIterator<Item = (T, T)>) -> T {
    let add = |sum, (count, expected)| sum + half_deviance(count, expected);
    T::of(2.0) * bins.into_iter().fold(T::ZERO, add)
}

#[inline]
pub(super) fn half_deviance<T: Real>(count: T, expected: T) -> T {
    if !count.is_positive() {
        return expected;
    }
    let residual = count - expected;
    let v = residual / (count + expected);
    if v.abs() > T::of(0.1) {
        return count * (count / expected).ln() - residual;
    }
    // The terms above cancel when n is near μ. Here log(n/μ) = 2 artanh v, as a series.
    let denominators = [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0];
    let skipped_terms = if T::BITS == 32 { 4 } else { 0 };
    let terms = denominators.iter().skip(skipped_terms);
    let series = terms.fold(T::ZERO, |sum, denominator| (sum + T::of(2.0 / denominator)) * (v * v));
    v * (residual + count * series)
}
