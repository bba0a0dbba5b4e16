//! Accidental coincidences.

use crate::Real;

/// The expected number of accidental coincidences in `seconds`, given each detector's `singles` in that
/// time and the coincidence `window` in seconds. It is 0 for a single detector.
///
/// Pass them to a fit as its background. Subtracting them from the counts would bias it.
///
/// ```
/// let expected: f64 = lbsda_core::quantum::accidentals([2e5, 3e5], 5e-9, 2.0);
/// assert!((expected - 150.0).abs() < 1e-9);
/// ```
pub fn accidentals<T: Real>(singles: impl IntoIterator<Item = T>, window: T, seconds: T) -> T {
    let mut singles = singles.into_iter();
    match (singles.next(), singles.next()) {
        (Some(first), Some(second)) if seconds.is_positive() => {
            let window_fraction = window / seconds;
            singles.fold(first * (second * window_fraction), |product, next| {
                product * (next * window_fraction)
            })
        }
        _ => T::ZERO,
    }
}
