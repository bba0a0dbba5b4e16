//! Dead-time correction and rebinning.

use crate::Real;
use crate::linalg::slices::at;

/// The live time of a detector that is inactive for `dead_time` after each of the `events` that it
/// recorded in `real_time`. `None` unless it is positive.
///
/// ```
/// assert_eq!(lbsda_core::poisson::live_time(10.0, 1e5, 1e-5), Some(9.0));
/// ```
pub fn live_time<T: Real>(real_time: T, events: T, dead_time: T) -> Option<T> {
    Some(real_time - events * dead_time).filter(|time| time.is_positive())
}

/// Rebins `counts`, dividing each bin in proportion to its overlap with the new bins.
///
/// Both lists of edges must be increasing, and `edges` has one more entry than `counts`. Counts outside
/// `new_edges` are dropped.
///
/// ```
/// let moved = lbsda_core::poisson::rebin(&[8.0, 4.0], &[0.0, 1.0, 2.0], &[0.0, 0.5, 2.0]);
/// assert!(moved.eq([4.0, 8.0]));
/// ```
pub fn rebin<T: Real>(counts: &[T], edges: &[T], new_edges: &[T]) -> impl Iterator<Item = T> {
    let mut first = 0;
    new_edges.iter().zip(new_edges.iter().skip(1)).map(move |(&from, &to)| {
        let mut sum = T::ZERO;
        for (bin, &count) in counts.iter().enumerate().skip(first) {
            let (low, high) = (at(edges, bin), at(edges, bin + 1));
            let overlap = high.at_most(to) - low.at_least(from);
            if overlap.is_positive() {
                sum += count * (overlap / (high - low));
            }
            if high > to {
                break;
            }
            first = bin + 1;
        }
        sum
    })
}
